"""The frame-by-frame enhancer."""
