"""Removing a noise source from ensembles that are trained by gradient descent."""
