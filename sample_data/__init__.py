"""Synthetic voices and noise."""
