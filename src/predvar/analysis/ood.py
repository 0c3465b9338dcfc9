"""The errors of out-of-distribution metrics, over both members and points.

A resample only changes how often each point counts. So the scores are sorted once, and not once for each resample.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from jaxtyping import Float, Int
from scipy.special import stdtrit

from predvar.analysis.estimates import Estimate, combined, jackknife_variance
from predvar.analysis.metrics import aupr, auroc, fpr95
from predvar.analysis.scoring import Score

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
    """`auroc` of each resample."""
    ordered, totals = _running(familiar, first)
    below = totals[np.searchsorted(ordered, unfamiliar, "left")] + totals[np.searchsorted(ordered, unfamiliar, "right")]
    return (below * second).sum(axis=0, dtype=np.int64) / len(unfamiliar) / (2 * len(familiar))


def fpr95s(familiar: np.ndarray, unfamiliar: np.ndarray, first: Counts, second: Counts) -> Float[np.ndarray, " B"]:
    """`fpr95` of each resample."""
    ordered, totals = _running(familiar, first)
    rank = np.quantile(np.arange(len(familiar)), 0.95, method="inverted_cdf")
    thresholds = ordered[(totals[1:] > rank).argmax(axis=0)]
    return (second * (unfamiliar[:, None] <= thresholds)).sum(axis=0) / len(unfamiliar)


def auprs(familiar: np.ndarray, unfamiliar: np.ndarray, first: Counts, second: Counts) -> Float[np.ndarray, " B"]:
    """`aupr` of each resample."""

    def flagged(scores: np.ndarray, weights: Counts) -> np.ndarray:
        ordered, totals = _running(scores, weights)
        return len(scores) - totals[np.searchsorted(ordered, unfamiliar)]

    false, true = flagged(familiar, first), flagged(unfamiliar, second)
    return (second * true / np.maximum(true + false, 1)).sum(axis=0) / len(unfamiliar)


RESAMPLES = 400
FEW_REPLICATES = 4
"""Fewer than this often agree by chance, so the jackknife within them is a floor for the variance between them."""


ON_COUNTS: dict[Callable[..., float], Callable[..., np.ndarray]] = {auroc: aurocs, fpr95: fpr95s, aupr: auprs}


@dataclass(frozen=True)
class Measured:
    """A share in each of R replicates: as it is, with each member left out, and on resampled points.

    Differences stay paired.
    """

    values: Float[np.ndarray, " R"]
    left_out: Float[np.ndarray, "R M"]
    resampled: Float[np.ndarray, "R B"]
    points: int

    def __sub__(self, other: "Measured") -> "Measured":
        return Measured(
            self.values - other.values, self.left_out - other.left_out, self.resampled - other.resampled, self.points
        )

    def __truediv__(self, unit: float) -> "Measured":
        return Measured(self.values / unit, self.left_out / unit, self.resampled / unit, self.points)

    def estimate(self) -> Estimate:
        """The mean over replicates. Its variance is that over ensembles plus the bootstrap variance over points."""
        count, members = self.left_out.shape
        # A share that no resample moves, as at 0 or 1, is still known only to within half a point.
        over_points = max(float(self.resampled.mean(axis=0).var(ddof=1)), (0.5 / self.points) ** 2)
        parts = [(over_points, max(self.points - 1, 1))]
        within = float(np.mean([jackknife_variance(values) for values in self.left_out])) if members else 0.0
        if count > 1:
            between = float(self.values.var(ddof=1))
            parts.append(((max(between, within) if count < FEW_REPLICATES else between) / count, count - 1))
        elif members:
            parts.append((within, members - 1))
        estimate = combined(float(self.values.mean()), *zip(*parts, strict=True))
        return estimate._replace(floor=self._shared_error())

    def _shared_error(self) -> float:
        """The error over points that replicates have in common, from their covariance. One replicate cannot show it."""
        count = len(self.values)
        if count == 1:
            return 0.0
        covariances = np.cov(self.resampled)[~np.eye(count, dtype=bool)]
        return float(np.sqrt(max(covariances.mean(), 0)))

    def share(self) -> dict[str, float]:
        """The `value`, and its 95 % interval from `low` to `high`.

        That is Wilson's score interval for as many trials as would give this standard error, so it keeps within
        0 and 1, and has a width there too.
        """
        value, se, dof, _ = self.estimate()
        spread = value * (1 - value)
        trials = spread / se**2 if spread > 0 else self.points
        pull = stdtrit(dof, 0.975) ** 2 / trials
        centre, half = value + pull / 2, np.sqrt(pull * spread + pull**2 / 4)
        low, high = np.clip([(centre - half) / (1 + pull), (centre + half) / (1 + pull)], [0, value], [value, 1])
        return {"value": value, "low": low, "high": high}

    def difference(self) -> dict[str, float]:
        """The same for a difference of shares, with Student's interval."""
        estimate = self.estimate()
        low, high = np.clip(estimate.interval(), -1, 1)
        return {"value": estimate.value, "low": low, "high": high}


def detection(*aurocs: Measured) -> float:
    """The lower end of the 95 % interval of the highest of these."""
    return float(max(aurocs, key=lambda auroc: auroc.values.mean()).share()["low"])


def measure(metric: Callable[..., float], *scores: Score, seed: int) -> Measured:
    """`metric` of one or more sets' scores. Calls with the same seed and sizes resample the same points."""
    left_out = [metric(*rows) for rows in zip(*(score.left_out for score in scores), strict=True)]
    values = [score.value for score in scores]
    sizes = tuple(map(len, values))
    if metric in ON_COUNTS and max(sizes) <= MOST_COUNTED:
        resampled = ON_COUNTS[metric](*values, *counts(sizes, RESAMPLES, seed))
    else:
        picks = resamples(sizes, RESAMPLES, seed)
        resampled = np.array([metric(*(v[rows] for v, rows in zip(values, pick, strict=True))) for pick in picks])
    return Measured(np.array([metric(*values)]), np.array([left_out]), np.array([resampled]), min(sizes))


def over_replicates(metric: Callable[..., float], replicates: Iterable[Sequence[Score]], seed: int) -> Measured:
    """`measure` for independent ensembles on the same points."""
    parts = [measure(metric, *scores, seed=seed) for scores in replicates]
    return Measured(
        np.concatenate([part.values for part in parts]),
        np.concatenate([part.left_out for part in parts]),
        np.concatenate([part.resampled for part in parts]),
        parts[0].points,
    )
