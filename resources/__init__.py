"""Data files that the app reads."""
