"""Bring labelled arrays into one order, so that no point is paired with another's target or score."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import pandas as pd
import xarray as xr

from predvar.errors import PredvarError


class _Labels(NamedTuple):
    argument: str
    labels: pd.Index
    from_pandas: bool


class Order:
    """Remembers the first labels that it sees for each dimension, and for the points of each set."""

    def __init__(self) -> None:
        self._points: dict[str, _Labels] = {}
        self.coordinates: dict[Hashable, pd.Index] = {}

    def matched(self, name: str, values: Any, points: str) -> Any:
        """The argument `name` in that order. `points` names its set. An array without labels stays as it is."""
        if isinstance(values, pd.Series | pd.DataFrame):
            self._check(_Labels(name, values.index, from_pandas=True), points)
        if not isinstance(values, xr.DataArray) or not values.dims:
            return values
        point = "point" if "point" in values.dims else values.dims[0]
        for dimension in [each for each in values.dims if each in values.indexes]:
            index = values.indexes[dimension]
            if dimension == point:
                first = self._check(_Labels(name, index, from_pandas=False), points)
            else:
                first = self.coordinates.setdefault(dimension, index)
            if _is_reordering(first, index):
                values = values.isel({dimension: index.get_indexer(first)})
        return values

    def _check(self, given: _Labels, points: str) -> pd.Index:
        """The first labels of these points. Refuses labels that leave the pairing in doubt."""
        first = self._points.setdefault(points, given)
        pandas, reordered = first.from_pandas or given.from_pandas, _is_reordering(first.labels, given.labels)
        # pandas numbers the rows by itself, so an index that only counts them says nothing about another index.
        only_counts = any(each.labels.equals(pd.RangeIndex(len(each.labels))) for each in (first, given))
        if first.labels.equals(given.labels) or (only_counts and not reordered if pandas else reordered):
            return first.labels
        if reordered:
            raise PredvarError(
                f"{given.argument} has the rows of {first.argument} in another order: select them by its index with "
                "`.loc`, or pass `.to_numpy()` if they already belong together by position"
            )
        raise PredvarError(
            f"the points of {given.argument} have other labels than those of {first.argument}: select the same "
            "points, or pass `.to_numpy()` if they belong together by position"
        )


def _is_reordering(first: pd.Index, second: pd.Index) -> bool:
    same_labels = len(first) == len(second) and first.is_unique and first.isin(second).all()
    return bool(same_labels) and not first.equals(second)
