"""Density clustering of gaze."""
