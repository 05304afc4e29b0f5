"""LatticeICA: geometric separation of two instantaneous mixtures."""
