"""Signal processing: arrays in, arrays out. No threads, clocks, files or Qt."""
