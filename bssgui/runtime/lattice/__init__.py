"""Everything that the LatticeICA tab draws and reads."""
