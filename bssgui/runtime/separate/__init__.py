"""Runs the separator for programs and behind the Separate tab."""
