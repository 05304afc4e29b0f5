"""Stacked plots on one time axis, shared by the tabs."""
