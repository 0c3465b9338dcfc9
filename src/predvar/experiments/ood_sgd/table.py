"""OOD detection by SGD ensembles."""

from predvar.experiments.shared.detection import tabulate

__all__ = ["tabulate"]
