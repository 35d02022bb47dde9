"""Offline analysis of one recording or a whole study."""
