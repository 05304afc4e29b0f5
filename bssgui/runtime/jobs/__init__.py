"""Threads and processes that work behind the window."""
