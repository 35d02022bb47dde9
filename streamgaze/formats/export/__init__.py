"""Gaze and its events, written for other programs."""
