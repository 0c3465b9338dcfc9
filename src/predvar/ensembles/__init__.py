"""Ensembles trained linearly, by gradient descent and by SGD."""
