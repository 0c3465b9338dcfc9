"""Out-of-distribution metrics, with errors over both members and points. A higher score means more unfamiliar."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.special import entr, stdtrit

from predvar.analysis import bootstrap
from predvar.analysis.estimates import Estimate, combined, jackknife_variance

RESAMPLES = 400
GROUPS = 32
FEW_REPLICATES = 4
"""Fewer than this often agree by chance, so the jackknife within them is a floor for the variance between them."""


class Score(NamedTuple):
    """A value per point, and the same with each member left out. A baseline has no members."""

    value: Float[np.ndarray, " n"]
    left_out: Float[np.ndarray, "M n"]

    def plus(self, other: "Score") -> "Score":
        return Score(self.value + other.value, self.left_out + other.left_out)


def fixed(value: np.ndarray) -> Score:
    """A score that no member has a part in."""
    return Score(value, np.empty((0, len(value))))


def variance(predictions: Float[np.ndarray, "M n C"]) -> Score:
    """The sample variance over members, averaged over outputs."""
    count = len(predictions)
    squares = np.mean((predictions - predictions.mean(axis=0)) ** 2, axis=-1)
    total = squares.sum(axis=0)
    return Score(total / (count - 1), (total - squares * count / (count - 1)) / (count - 2))


class StreamedScore:
    """A score that is the mean of one share per member, from members that stream past.

    The jackknife leaves out up to `GROUPS` groups of members in turn, so memory does not grow with them.
    """

    def __init__(self, members: int, points: int) -> None:
        self.sizes = np.bincount(np.arange(members) % GROUPS)
        self.sums = np.zeros((len(self.sizes), points))

    def add(self, member: int, points: slice, share: np.ndarray) -> None:
        self.sums[member % GROUPS, points] += share

    def at(self, points: np.ndarray) -> Score:
        sums, count = self.sums[:, points], self.sizes.sum()
        total = sums.sum(axis=0)
        return Score(total / count, (total - sums) / (count - self.sizes)[:, None])


def of_mean(function: Callable[[np.ndarray], np.ndarray], predictions: Float[np.ndarray, "M n C"]) -> Score:
    """A function of the ensemble's mean, which takes away the axis of outputs."""
    total, count = predictions.sum(axis=0), len(predictions)
    return Score(function(total / count), function((total - predictions) / (count - 1)))


def mean_square(predictions: Float[np.ndarray, "M n C"]) -> Score:
    """The variance of predictions whose mean is known to be zero."""
    return of_mean(lambda squares: squares.mean(axis=-1), predictions**2)


def entropy(probabilities: Float[np.ndarray, "M n C"]) -> Score:
    """The entropy of the mean prediction."""
    return of_mean(lambda p: entr(np.maximum(p, 0)).sum(axis=-1), probabilities)


def correct(predictions: Float[np.ndarray, "M n C"], labels: np.ndarray) -> Score:
    """Whether the ensemble's mean gives the label. A single output means class 1 if it is positive."""
    return of_mean(lambda f: 1.0 * ((f[..., 0] > 0 if f.shape[-1] == 1 else f.argmax(axis=-1)) == labels), predictions)


def auroc(familiar: np.ndarray, unfamiliar: np.ndarray) -> float:
    """The chance that an unfamiliar point outscores a familiar one, ties counting half. It is never flipped."""
    ordered, points = np.sort(familiar), np.sort(unfamiliar)
    below = np.searchsorted(ordered, points, "left") + np.searchsorted(ordered, points, "right")
    return float(below.mean() / (2 * len(familiar)))


def fpr95(familiar: np.ndarray, unfamiliar: np.ndarray) -> float:
    """The share of unfamiliar points accepted by the threshold that accepts 95 % of familiar ones."""
    return float(np.mean(unfamiliar <= np.quantile(familiar, 0.95, method="inverted_cdf")))


ON_COUNTS: dict[Callable[..., float], Callable[..., np.ndarray]] = {auroc: bootstrap.aurocs, fpr95: bootstrap.fpr95s}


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


def measure(metric: Callable[..., float], *scores: Score, seed: int) -> Measured:
    """`metric` of one or more sets' scores. Calls with the same seed and sizes resample the same points."""
    left_out = [metric(*rows) for rows in zip(*(score.left_out for score in scores), strict=True)]
    values = [score.value for score in scores]
    sizes = tuple(map(len, values))
    if metric in ON_COUNTS and max(sizes) <= bootstrap.MOST_COUNTED:
        resampled = ON_COUNTS[metric](*values, *bootstrap.counts(sizes, RESAMPLES, seed))
    else:
        picks = bootstrap.resamples(sizes, RESAMPLES, seed)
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
