"""Runs the core on files and devices, in threads, without Qt."""
