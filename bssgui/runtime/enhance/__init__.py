"""Runs the enhancer for programs, for exports and behind the Enhance tab."""
