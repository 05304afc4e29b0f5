"""One talker out of noise: the methods, and the pipeline that they share."""
