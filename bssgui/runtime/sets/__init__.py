"""Whole folders of recordings: comparing settings on them, and tuning for them."""
