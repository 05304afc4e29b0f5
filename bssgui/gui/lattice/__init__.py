"""The LatticeICA tab."""
