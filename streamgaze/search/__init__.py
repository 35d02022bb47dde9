"""A model of hierarchical visual search: a simulated participant, and a yardstick for real ones."""
