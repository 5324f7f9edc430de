"""`best` as a feature: its steps in kernels, and its search of the decoder's graph."""
