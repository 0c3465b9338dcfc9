"""Removing a noise source changes what an ensemble detects, under SGD."""

from predvar.experiments.shared.removal import tests

__all__ = ["tests"]
