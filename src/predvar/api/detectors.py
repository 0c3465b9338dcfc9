"""A user's detector on both sets of points: an ensemble's predictions and a way to score them, or ready scores."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from predvar.analysis import ood, scoring
from predvar.analysis.detectors import LEAST_MEMBERS
from predvar.analysis.metrics import METRICS, aupr
from predvar.api import inputs, members
from predvar.api.order import Order
from predvar.errors import PredvarError

DETECTION_METRICS = METRICS | {"aupr": aupr}
SCORES: dict[str, Callable[[np.ndarray], scoring.Score]] = {
    "variance": scoring.variance,
    "mutual_information": scoring.mutual_information,
    "entropy": scoring.entropy,
    "max_probability": scoring.max_probability,
    "max_output": scoring.max_output,
    "energy": scoring.energy,
}
OF_SPREAD = ("variance", "mutual_information")
OF_PROBABILITIES = ("mutual_information", "entropy", "max_probability")

ScoreChoice = str | Callable[[np.ndarray], ArrayLike]


class Detector(NamedTuple):
    """Predictions or scores on both sets. `of` follows an argument's name in a message."""

    familiar: members.Predictions | members.Scores
    unfamiliar: members.Predictions | members.Scores
    of: str

    @property
    def has_predictions(self) -> bool:
        return self.familiar.ndim == 4

    @property
    def has_probabilities(self) -> bool:
        return self.has_predictions and members.are_probabilities(self.familiar)

    def measured(self, score: ScoreChoice | None, seed: int) -> dict[str, ood.Measured]:
        """Each detection metric. Without a `score`, predictions are scored by their variance."""
        function: Callable[[np.ndarray], scoring.Score] = scoring.fixed
        if self.has_predictions:
            function = self._scorer("variance" if score is None else score)
        elif score not in (None, "variance"):
            raise PredvarError(f"the values{self.of} are scores already, so they take no `score`")
        scores = [(function(a), function(b)) for a, b in zip(self.familiar, self.unfamiliar, strict=True)]
        if callable(score) and all(np.ptp(np.append(a.value, b.value)) == 0 for a, b in scores):
            raise PredvarError(f"the score{self.of} is the same at every point, as the spread of one member is")
        return {name: ood.over_replicates(metric, scores, seed) for name, metric in DETECTION_METRICS.items()}

    def _scorer(self, score: ScoreChoice) -> Callable[[np.ndarray], scoring.Score]:
        if not callable(score) and (not isinstance(score, str) or score not in SCORES):
            raise PredvarError(f"score must be a function or one of {', '.join(map(repr, SCORES))}, not {score!r}")
        count = self.familiar.shape[1]
        if count < LEAST_MEMBERS and (count == 2 if callable(score) else score in OF_SPREAD):
            raise PredvarError(
                f"familiar{self.of} has {count} member(s), but an interval for their spread leaves one out, and needs "
                f"at least {LEAST_MEMBERS}: train more, or choose a score of their mean, such as 'max_output'"
            )
        if callable(score):
            return partial(_by_function, score, f"the score{self.of}")
        self._check_outputs(score)
        return partial(of_members, SCORES[score])

    def _check_outputs(self, score: str) -> None:
        """Refuse outputs of another kind than the score's formula is for."""
        if score in OF_PROBABILITIES and not self.has_probabilities:
            raise PredvarError(
                f"the score {score!r} needs probabilities of two classes or more, which add up to 1 along the last "
                f"axis: pass the softmax of the logits{self.of}, or score other outputs by 'max_output'"
            )
        if score not in ("max_output", "energy"):
            return
        if self.familiar.shape[-1] == 1 and all(side.min() >= 0 for side in (self.familiar, self.unfamiliar)):
            raise PredvarError(
                f"the score {score!r} reads a single output by its sign, but the output{self.of} is never negative: "
                "pass a logit, or the probabilities of both classes"
            )
        if score == "energy" and (
            self.has_probabilities or np.abs(logsumexp(self.familiar, axis=-1)).max() < members.SUM_TOLERANCE
        ):
            raise PredvarError(f"the score 'energy' needs the logits{self.of}, from before any softmax or log_softmax")


def of_members(function: Callable[[np.ndarray], scoring.Score], predictions: np.ndarray) -> scoring.Score:
    """`function` of one replicate's members. One model has no member to leave out, and is the mean of two copies."""
    if len(predictions) == 1:
        return scoring.fixed(function(predictions.repeat(2, axis=0)).value)
    return function(predictions)


def _by_function(function: Callable[[np.ndarray], ArrayLike], name: str, predictions: np.ndarray) -> scoring.Score:
    def scored(some: np.ndarray) -> np.ndarray:
        values = inputs.numbers(name, function(some))
        if values.shape != some.shape[1:2]:
            raise PredvarError(
                f"{name} must give one number for each of {some.shape[1]} points, but gave shape {values.shape}"
            )
        return values.astype(np.float64)

    whole = scored(predictions.copy())
    if len(predictions) == 1:
        return scoring.fixed(whole)
    return scoring.Score(whole, np.array([scored(np.delete(predictions, m, axis=0)) for m in range(len(predictions))]))


def read(familiar: Any, unfamiliar: Any, order: Order, of: str = "") -> Detector:
    """Check that both arguments come from one detector."""
    first, first_is_named = members.read(f"familiar{of}", familiar, order, "familiar")
    second, second_is_named = members.read(f"unfamiliar{of}", unfamiliar, order, "unfamiliar")
    point = 2 if first.ndim == 4 else 1
    if first.ndim != second.ndim or np.delete(np.subtract(first.shape, second.shape), point).any():
        raise PredvarError(
            f"familiar{of} has {members.sizes(first)} and unfamiliar {members.sizes(second)}, "
            "but they may differ only in their points"
        )
    if first.ndim == 2:
        # A score that needs no training is the same in every replicate, and counts once.
        if (first == first[0]).all() and (second == second[0]).all():
            first, second = first[:1], second[:1]
        refuse_copies(of, first[:, None], second[:, None])
    else:
        if first.shape == second.shape and not (first_is_named or second_is_named):
            _refuse_other_layout(f"familiar{of}", first)
        if members.are_probabilities(first) != members.are_probabilities(second):
            raise PredvarError(f"only one of familiar and unfamiliar{of} holds probabilities: take the softmax of both")
        refuse_copies(of, first, second)
    return Detector(members.in_float64(first), members.in_float64(second), of)


def _refuse_other_layout(name: str, predictions: members.Predictions) -> None:
    """Refuse unnamed axes of which another is longer than that of the points. Probabilities show their own axis."""
    _, count, points, outputs = predictions.shape
    if count > points or (outputs > points and not members.are_probabilities(predictions)):
        raise PredvarError(
            f"{name} would be {members.sizes(predictions)}, so its axes may be in another order: put the members "
            "first and the outputs last or, if they are, name them, as in "
            "`xarray.DataArray(predictions, dims=('member', 'point', 'output'))`"
        )


def refuse_copies(of: str, *sides: np.ndarray) -> None:
    """Intervals count members and replicates as independent, so a copy of one would make them too narrow."""
    count = sides[0].shape[1]
    if not (copy := members.first_copy(*(side.reshape(-1, *side.shape[2:]) for side in sides))):
        return
    (replicate, member), (other_replicate, other_member) = (divmod(row, count) for row in copy)
    if replicate != other_replicate:
        raise PredvarError(
            f"replicates {replicate} and {other_replicate}{of} repeat a member, so they are not independent: "
            "give every member of every replicate its own random key"
        )
    where = f" in replicate {replicate}" if len(sides[0]) > 1 else ""
    raise PredvarError(
        f"two members{of} are identical ({member} and {other_member}{where}), so they are no ensemble: "
        "initialise each with its own random key"
    )
