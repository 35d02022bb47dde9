"""Events and commands over ZeroMQ."""
