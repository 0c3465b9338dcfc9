"""Check the predictions of a user's own members, and lay them out as replicates x members x points x outputs."""

from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from jaxtyping import Float

from predvar.analysis import scoring
from predvar.api import inputs
from predvar.errors import PredvarError

DIMENSIONS = ("replicate", "member", "point", "output")
SUM_TOLERANCE = 0.02
"""Probabilities that were computed in 16 bits add up to 1 within this."""

Predictions = Float[np.ndarray, "R M n C"]


class Pair(NamedTuple):
    """One ensemble on both sets of points."""

    familiar: Predictions
    unfamiliar: Predictions

    @property
    def are_probabilities(self) -> bool:
        return all(p.shape[-1] > 1 and p.min() >= 0 and abs(p.sum(axis=-1) - 1).max() < SUM_TOLERANCE for p in self)

    def scores(self, score: str) -> list[tuple[scoring.Score, scoring.Score]]:
        """Each replicate's score on both sets."""
        known = {"variance": scoring.variance} | {
            name: each.function for name, each in scoring.BASELINES.items() if each.takes == "probabilities"
        }
        if not isinstance(score, str) or score not in known:
            raise PredvarError(f"score must be one of {', '.join(map(repr, known))}, not {score!r}")
        if score != "variance" and not self.are_probabilities:
            raise PredvarError(
                f"the score {score!r} needs probabilities of two classes or more, which add up to 1 along the last "
                "axis: pass the softmax of the logits"
            )
        return [(known[score](a), known[score](b)) for a, b in zip(*self, strict=True)]


def pair(familiar: Any, unfamiliar: Any, of: str = "") -> Pair:
    """`of` follows each argument's name in a message."""
    first, second = _predictions("familiar", of, familiar), _predictions("unfamiliar", of, unfamiliar)
    if (*first.shape[:2], first.shape[3]) != (*second.shape[:2], second.shape[3]):
        raise PredvarError(
            f"familiar{of} has {sizes(first)} and unfamiliar {sizes(second)}, but they may differ only in their points"
        )
    for replicate in np.flatnonzero(_identical(first) & _identical(second))[:1]:
        where = f" in replicate {replicate}" if len(first) > 1 else ""
        raise PredvarError(
            f"the members{of} are identical{where}, so they are no ensemble: initialise each with its own random key"
        )
    return Pair(first.astype(np.float64), second.astype(np.float64))


def sizes(predictions: Predictions) -> str:
    return " x ".join(f"{size} {name}(s)" for size, name in zip(predictions.shape, DIMENSIONS, strict=True))


def _predictions(name: str, of: str, values: Any) -> np.ndarray:
    array = inputs.numbers(name + of, by_name(name + of, values, DIMENSIONS))
    if array.ndim not in (3, 4):
        remedy = f"; for a single output, pass {name}[..., None]" if array.ndim == 2 else ""
        raise PredvarError(f"{name}{of} must be members x points x outputs, but has shape {array.shape}{remedy}")
    if (members := array.shape[-3]) < 3:
        raise PredvarError(f"{name}{of} has {members} member(s), but an interval that leaves one out needs at least 3")
    return array.reshape(-1, *array.shape[-3:])


def by_name(name: str, values: Any, order: tuple[str, ...]) -> Any:
    """A labelled array with its dimensions in `order`. Those of other names take the places that are left, in turn."""
    if isinstance(values, list | tuple) and values and isinstance(values[0], xr.DataArray):
        inner = order[order.index("member") + ("member" not in values[0].dims) :] if "member" in order else order
        return [by_name(name, each, inner) for each in values]
    if not isinstance(values, xr.DataArray):
        return values
    named = {str(each).removesuffix("s"): each for each in values.dims}
    if not named.keys() & set(DIMENSIONS):
        return values.values
    others = [each for key, each in named.items() if key not in order]
    wanted = [key for key in order if key != "replicate" or key in named]
    single = "output" not in named and values.ndim < len(wanted)
    if values.ndim + single != len(wanted):
        raise PredvarError(
            f"{name} has the dimensions {', '.join(map(str, values.dims))}, but needs {', '.join(wanted)}: "
            "choose one value of any other with `.sel`"
        )
    array = values.transpose(*(named[key] if key in named else others.pop(0) for key in wanted[: values.ndim])).values
    return array[..., None] if single else array


def _identical(predictions: np.ndarray) -> np.ndarray:
    """For each replicate, whether its members differ by no more than rounding."""
    rounding = 4 * np.finfo(predictions.dtype).eps if predictions.dtype in (np.float32, np.float64) else 0
    low, high = predictions.min(axis=1).astype(np.float64), predictions.max(axis=1).astype(np.float64)
    return (high - low <= rounding * np.abs(high).max()).all(axis=(1, 2))
