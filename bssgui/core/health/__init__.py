"""Watching the health of every channel."""
