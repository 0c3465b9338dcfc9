"""Removing a noise source from classifiers that are trained by SGD."""
