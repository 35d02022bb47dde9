"""Device profiles: which stream is which device, and how its channels become samples. Shared by LSL and XDF."""
