"""Trained ensembles in the plane, against their linear twins."""
