"""Which picture is on, where it lies and how it is read: for the monitor and the report alike."""
