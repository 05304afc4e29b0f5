"""Simulated rooms as sources and files, and the paper's experiment."""
