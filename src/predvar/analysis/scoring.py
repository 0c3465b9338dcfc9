"""Scores of how unfamiliar each point is. A higher score means more unfamiliar."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.special import entr

GROUPS = 32


class Score(NamedTuple):
    """A value per point, and the same with each member left out. A baseline has no members."""

    value: Float[np.ndarray, " n"]
    left_out: Float[np.ndarray, "M n"]

    def plus(self, other: "Score") -> "Score":
        return Score(self.value + other.value, self.left_out + other.left_out)


def fixed(value: np.ndarray) -> Score:
    """A score that no member has a part in."""
    return Score(value, np.empty((0, len(value))))


def _disagree(predictions: Float[np.ndarray, "M n C"]) -> np.ndarray:
    """Where members agree, their spread is 0, and not the rounding error of their mean."""
    return (predictions != predictions[0]).any(axis=(0, 2))


def variance(predictions: Float[np.ndarray, "M n C"]) -> Score:
    """The sample variance over members, averaged over outputs."""
    count = len(predictions)
    squares = np.mean((predictions - predictions.mean(axis=0)) ** 2, axis=-1) * _disagree(predictions)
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


def _entropy(probabilities: np.ndarray) -> np.ndarray:
    return entr(np.maximum(probabilities, 0)).sum(axis=-1)


def entropy(probabilities: Float[np.ndarray, "M n C"]) -> Score:
    """The entropy of the mean prediction."""
    return of_mean(_entropy, probabilities)


def mutual_information(probabilities: Float[np.ndarray, "M n C"]) -> Score:
    """The entropy of the mean prediction, less the mean of the members' own."""
    # It is a small difference of two entropies, which float32 would round away.
    p = probabilities.astype(np.float64)
    own = of_mean(lambda mean: mean, _entropy(p))
    return Score(*(np.maximum(whole - part, 0) * _disagree(p) for whole, part in zip(entropy(p), own, strict=True)))


def max_probability(probabilities: Float[np.ndarray, "M n C"]) -> Score:
    """One minus the largest probability of the mean prediction."""
    return of_mean(lambda p: np.maximum(1 - p.max(axis=-1), 0), probabilities.astype(np.float64))


def log_loss(probabilities: Float[np.ndarray, "M n C"], labels: np.ndarray) -> Score:
    """Minus the logarithm of the label's mean probability, which counts as at least the rounding error."""
    given = probabilities[:, np.arange(len(labels)), labels]
    return of_mean(lambda p: -np.log(np.maximum(p, np.finfo(float).eps)), given)


def squared_error(predictions: Float[np.ndarray, "M n C"], y: Float[np.ndarray, "n C"]) -> Score:
    """Of the ensemble's mean, averaged over outputs."""
    return of_mean(lambda f: np.mean((f - y) ** 2, axis=-1), predictions)


def is_right(outputs: Float[np.ndarray, "... n C"], labels: np.ndarray) -> Float[np.ndarray, "... n"]:
    """1 where the outputs give the label. A single output means class 1 if it is positive."""
    return 1.0 * ((outputs[..., 0] > 0 if outputs.shape[-1] == 1 else outputs.argmax(axis=-1)) == labels)


def correct(predictions: Float[np.ndarray, "M n C"], labels: np.ndarray) -> Score:
    """Whether the ensemble's mean gives the label."""
    return of_mean(lambda mean: is_right(mean, labels), predictions)


class Scorer(NamedTuple):
    """`of_members` scores an ensemble's predictions. Without it a score needs no members, and its trainer gives it."""

    title: str
    of_members: Callable[[np.ndarray], Score] | None = None
    needs_probabilities: bool = False


SCORES = {
    "variance": Scorer("variance", variance),
    "gp": Scorer("NTK-GP"),
    "entropy": Scorer("entropy", entropy, needs_probabilities=True),
    "limit": Scorer("infinite width"),
    "norm": Scorer("input norm"),
    "mutual_information": Scorer("mutual information", mutual_information, needs_probabilities=True),
    "max_probability": Scorer("max. probability", max_probability, needs_probabilities=True),
}
RIVALS = {name: scorer for name, scorer in SCORES.items() if name != "variance"}
"""The scores that tables list beside the models, whose own score is the variance."""
