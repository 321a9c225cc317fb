"""A word space by random indexing, and a linear classifier over texts' centroids in it."""
