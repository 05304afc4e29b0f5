"""Simulated rooms, sample voices and teaching sources."""
