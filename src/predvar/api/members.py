"""Check a user's predictions or scores on one set of points, and give them the axes of `DIMENSIONS`."""

from typing import Any

import numpy as np
import xarray as xr
from jaxtyping import Float
from scipy.spatial.distance import pdist, squareform

from predvar.api import inputs
from predvar.api.order import Order
from predvar.errors import PredvarError

DIMENSIONS = ("replicate", "member", "point", "output")
SUM_TOLERANCE = 0.02
"""Probabilities that were computed in 16 bits add up to 1 within this."""
COMPARED_VALUES = 64
"""Members are compared in full only if this many of their values agree."""

Predictions = Float[np.ndarray, "R M n C"]
Scores = Float[np.ndarray, "R n"]


def read(name: str, values: Any, order: Order, points: str) -> tuple[Predictions | Scores, bool]:
    """The argument `name` as an array, and whether its axes were beyond doubt. `points` names its set."""
    values = _stacked(name, values)
    named = set(map(_singular, getattr(values, "dims", ()))) & set(DIMENSIONS)
    if isinstance(values, xr.DataArray):
        values = _without_padding(with_dimensions(name, values, _wanted(values)))
    array = inputs.numbers(name, order.matched(name, values, points))
    if array.ndim == 1 or (array.ndim == 2 and "replicate" in named):
        return np.atleast_2d(array), True
    if array.ndim == 2 and are_probabilities(array):
        return array[None, None], True
    if array.ndim not in (3, 4):
        remedy = ". Add the missing axis: `[None]` for one model, or `[..., None]` for a single output"
        raise PredvarError(
            f"{name} must be members x points x outputs, or one score for each point, but has shape {array.shape}"
            + (remedy if array.ndim == 2 else "")
        )
    return array.reshape(-1, *array.shape[-3:]), bool(named & {"member", "point"})


def are_probabilities(predictions: np.ndarray) -> bool:
    """Whether the last axis holds the probabilities of two classes or more."""
    sums = predictions.sum(axis=-1, dtype=np.float64)
    return bool(predictions.shape[-1] > 1 and predictions.min() >= 0 and abs(sums - 1).max() < SUM_TOLERANCE)


def in_float64(values: np.ndarray) -> np.ndarray:
    """Probabilities are scaled to add up to 1, which restores the digits that the largest lost in a narrow type."""
    wide = values.astype(np.float64)
    return wide / wide.sum(axis=-1, keepdims=True) if values.ndim == 4 and are_probabilities(wide) else wide


def sizes(values: Predictions | Scores) -> str:
    names = DIMENSIONS if values.ndim == 4 else ("replicate", "score")
    return " x ".join(f"{size} {name}(s)" for size, name in zip(values.shape, names, strict=True))


def with_dimensions(name: str, values: xr.DataArray, wanted: tuple[str, ...]) -> xr.DataArray:
    """The array over `wanted`. Dimensions of other names take the places that are left, in turn."""
    known = {_singular(each): each for each in values.dims if _singular(each) in wanted}
    others, free = [each for each in values.dims if each not in known.values()], [k for k in wanted if k not in known]
    if len(others) > len(free) or not set(free[len(others) :]) <= {"member", "output"}:
        raise PredvarError(
            f"{name} has the dimensions {', '.join(map(str, values.dims))}, but needs {', '.join(wanted)}: "
            "choose one value of any other with `.sel`"
        )
    names = {old: new for new, old in (known | dict(zip(free, others, strict=False))).items() if old != new}
    renamed = values.drop_vars(names.values(), errors="ignore").rename(names)
    return renamed.expand_dims(free[len(others) :]).transpose(*wanted)


def _singular(dimension: Any) -> str:
    return str(dimension).removesuffix("s")


def _wanted(values: xr.DataArray) -> tuple[str, ...]:
    """The dimensions that a labelled array stands for."""
    names = set(map(_singular, values.dims))
    front = ("replicate",) if "replicate" in names else ()
    if not names & set(DIMENSIONS):
        return DIMENSIONS[-values.ndim :] if values.ndim > 1 else ("point",)
    if not names & {"member", "output"} and (values.ndim == len(front) + 1 or names & {"set", "ensemble", "width"}):
        return (*front, "point")
    if "member" not in names and values.ndim == len(front) + 2 and "output" not in names:
        raise PredvarError(f"name the dimensions {', '.join(map(str, values.dims))} from {', '.join(DIMENSIONS)}")
    return (*front, *DIMENSIONS[1:])


def _stacked(name: str, values: Any) -> Any:
    """A list of labelled members, or of labelled replicates, as one labelled array."""
    if not isinstance(values, list | tuple) or not values or np.isscalar(values[0]):
        return values
    parts = [_stacked(name, each) for each in values]
    if not all(isinstance(each, xr.DataArray) for each in parts):
        return values
    dimension = "replicate" if "member" in map(_singular, parts[0].dims) or parts[0].ndim == 3 else "member"
    order = Order()
    parts = [order.matched(f"entry {number} of {name}", each, "") for number, each in enumerate(parts)]
    try:
        return xr.concat([each.reset_coords(drop=True) for each in parts], dimension, join="override")
    except ValueError as error:
        raise PredvarError(f"the entries of {name} differ in their dimensions: {error}") from error


def _without_padding(values: xr.DataArray) -> xr.DataArray:
    """`Run.scores` pads its smaller sets and ensembles with NaN."""
    if "set" not in values.coords or "member" in values.dims:
        return values
    for dimension in values.dims:
        values = values.dropna(dimension, how="all")
    return values


def first_copy(*sides: np.ndarray) -> tuple[int, int] | None:
    """The first two rows that differ by no more than rounding in every one of these arrays."""
    rows = [side.reshape(len(side), -1) for side in sides]
    limits = [
        4 * np.finfo(each.dtype).eps * np.abs(each).max() if each.dtype in (np.float32, np.float64) else 0
        for each in rows
    ]
    sample = rows[-1][:, :: max(rows[-1].shape[1] // COMPARED_VALUES, 1)]
    for first, second in np.argwhere(np.triu(squareform(pdist(sample, "chebyshev") <= limits[-1]))).tolist():
        gaps = (np.abs(each[first].astype(np.float64) - each[second]).max() for each in rows)
        if all(gap <= limit for gap, limit in zip(gaps, limits, strict=True)):
            return first, second
    return None
