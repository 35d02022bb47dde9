"""Events and commands over ZeroMQ."""

DEFAULT_ADDRESS = "tcp://127.0.0.1:5591"
