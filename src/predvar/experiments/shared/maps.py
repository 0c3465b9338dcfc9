"""The rows of a variance map of the plane."""

from collections.abc import Iterator

import numpy as np

from predvar.data import toy
from predvar.settings.data import Grid, ToySet
from predvar.settings.members import EnsembleSpec, TableSpec
from predvar.stages.decompose import Row


def map_rows(spec: TableSpec, model: str, shares: np.ndarray) -> Iterator[Row]:
    """A variance at each point of the grid, from each member's share of it."""
    assert isinstance(spec.evaluate, Grid)
    return _rows(model, toy.grid(spec.evaluate.grid, spec.evaluate.extent), shares)


def cut_rows(spec: TableSpec, model: str, shares: np.ndarray) -> Iterator[Row]:
    """The same along each cut. Their `model` is such as `ray:lin_c`, so the rows of `lin_c` stay a square."""
    assert isinstance(spec.evaluate, Grid)
    first = toy.points_before_cuts(spec.evaluate)
    for name, points in toy.cuts(spec.evaluate).items():
        yield from _rows(f"{name}:{model}", points.round(6), shares[:, first:])
        first += len(points)


def _rows(model: str, points: np.ndarray, shares: np.ndarray) -> Iterator[Row]:
    """For the first columns of `shares`."""
    own = shares[:, : len(points)]
    values, errors = own.mean(axis=0), own.std(axis=0, ddof=1) / np.sqrt(len(own))
    for (x1, x2), value, se in zip(_printable(points), values, errors, strict=True):
        yield {"model": model, "x1": x1, "x2": x2, "value": value, "se": se}


def target_rows(ensemble: EnsembleSpec) -> Iterator[Row]:
    """The training points, with their targets as the value."""
    assert isinstance(ensemble.data, ToySet)
    x, y = toy.training_set(ensemble.data.toy)
    for (x1, x2), target in zip(_printable(x), y[:, 0], strict=True):
        yield {"model": "target", "x1": x1, "x2": x2, "value": target, "se": 0.0}


def _printable(points: np.ndarray) -> np.ndarray:
    """Without rounding dust. Adding zero turns -0.0 into 0.0."""
    return points.round(12) + 0.0
