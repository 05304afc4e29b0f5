"""Judging an output against clean speech."""
