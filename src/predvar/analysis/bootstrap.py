"""Resamples of evaluation points, and the OOD metrics on all resamples at once.

A resample only changes how often each point counts. So the scores are sorted once, and not once for each resample.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from jaxtyping import Float, Int

MOST_COUNTED = 30_000
"""Larger sets are resampled one at a time, to bound the memory."""

Counts = Int[np.ndarray, "n B"]


def resamples(sizes: tuple[int, ...], count: int, seed: int) -> Iterator[list[np.ndarray]]:
    """For each resample, the rows that it takes from each set."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        yield [rng.integers(size, size=size) for size in sizes]


@lru_cache(maxsize=4)
def counts(sizes: tuple[int, ...], count: int, seed: int) -> list[Counts]:
    """For each set, how often each of those resamples takes each point."""
    by_set = zip(*resamples(sizes, count, seed), strict=True)
    return [np.stack([np.bincount(rows, minlength=len(rows)) for rows in picks], 1, dtype=np.int32) for picks in by_set]


def _running(scores: np.ndarray, weights: Counts) -> tuple[np.ndarray, np.ndarray]:
    """The sorted scores, and in row i how many points each resample takes from the lowest i."""
    order, totals = np.argsort(scores), np.zeros((len(scores) + 1, weights.shape[1]), np.int32)
    np.cumsum(weights[order], axis=0, out=totals[1:])
    return scores[order], totals


def aurocs(familiar: np.ndarray, unfamiliar: np.ndarray, first: Counts, second: Counts) -> Float[np.ndarray, " B"]:
    """`ood.auroc` of each resample."""
    ordered, totals = _running(familiar, first)
    below = totals[np.searchsorted(ordered, unfamiliar, "left")] + totals[np.searchsorted(ordered, unfamiliar, "right")]
    return (below * second).sum(axis=0, dtype=np.int64) / len(unfamiliar) / (2 * len(familiar))


def fpr95s(familiar: np.ndarray, unfamiliar: np.ndarray, first: Counts, second: Counts) -> Float[np.ndarray, " B"]:
    """`ood.fpr95` of each resample."""
    ordered, totals = _running(familiar, first)
    rank = np.quantile(np.arange(len(familiar)), 0.95, method="inverted_cdf")
    thresholds = ordered[(totals[1:] > rank).argmax(axis=0)]
    return (second * (unfamiliar[:, None] <= thresholds)).sum(axis=0) / len(unfamiliar)
