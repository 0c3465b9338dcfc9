"""How well scores tell unfamiliar points from familiar ones."""

import numpy as np


def auroc(familiar: np.ndarray, unfamiliar: np.ndarray) -> float:
    """The chance that an unfamiliar point outscores a familiar one, ties counting half. It is never flipped."""
    ordered, points = np.sort(familiar), np.sort(unfamiliar)
    below = np.searchsorted(ordered, points, "left") + np.searchsorted(ordered, points, "right")
    return float(below.mean() / (2 * len(familiar)))


def fpr95(familiar: np.ndarray, unfamiliar: np.ndarray) -> float:
    """The share of unfamiliar points accepted by the threshold that accepts 95 % of familiar ones."""
    return float(np.mean(unfamiliar <= np.quantile(familiar, 0.95, method="inverted_cdf")))


METRICS = {"auroc": auroc, "fpr95": fpr95}
