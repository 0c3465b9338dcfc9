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


def aupr(familiar: np.ndarray, unfamiliar: np.ndarray) -> float:
    """The average precision, with the unfamiliar points as positives. By chance it is their share of all points."""
    false, true = (len(scores) - np.searchsorted(np.sort(scores), unfamiliar) for scores in (familiar, unfamiliar))
    return float(np.mean(true / (true + false)))


METRICS = {"auroc": auroc, "fpr95": fpr95}
"""The metrics of a run's tables, which its stored scores hold with each member left out."""
