"""Measuring this computer's delay from an LSL push to a ZeroMQ subscriber."""
