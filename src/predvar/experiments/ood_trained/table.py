"""OOD detection by gradient-descent ensembles and their linear twins."""

from predvar.experiments.shared.detection import tabulate

__all__ = ["tabulate"]
