"""Data quality once a second, and alerts when it goes bad."""
