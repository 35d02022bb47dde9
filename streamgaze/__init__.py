"""Real-time gaze processing."""

__version__ = "0.1.0"
