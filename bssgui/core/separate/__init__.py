"""Separation of talkers who speak at once."""
