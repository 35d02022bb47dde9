"""The live loop and what serves it."""
