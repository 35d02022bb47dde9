"""The Gaze Data Clustering Taxonomy, over sliding and closed windows."""
