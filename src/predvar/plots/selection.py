"""The rows of a table that a user picks with `--only`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import pandas as pd

from predvar.errors import PredvarError
from predvar.plots import maps
from predvar.wording import some

Only = Mapping[str, Sequence[str]]
"""By column, the values that a row may have."""


def select(table: pd.DataFrame, only: Only) -> pd.DataFrame:
    """The rows that have one of the values in each column, and those that the figure needs beside them."""
    picked, kept = pd.Series(True, table.index), pd.Series(True, table.index)
    for column, values in only.items():
        if column not in table:
            raise PredvarError(f"--only: the table has no column {column!r}; its columns are {', '.join(table)}")
        matches = pd.concat([_matches(table[column], value) for value in values], axis=1).any(axis=1)
        picked &= matches
        kept &= matches | _beside(table, column, values)
    if not picked.any():
        raise PredvarError(f"--only: no row has {in_words(only)}")
    return table[kept]


def in_words(only: Only) -> str:
    return " and ".join(f"{column}={' or '.join(values)}" for column, values in only.items())


def _matches(cells: pd.Series, value: str) -> pd.Series:
    """Which cells hold the value. A number may be spelt in any way."""
    matches = cells.astype(str).str.lower() == value.lower() if cells.dtype == bool else cells.astype(str) == value
    with suppress(ValueError):
        if pd.api.types.is_numeric_dtype(cells):
            matches |= cells == float(value)
    if not matches.any():
        known = some(map(str, cells.unique()), 20)
        raise PredvarError(f"--only: no row has {cells.name}={value}; the values there are {known}")
    return matches


def _beside(table: pd.DataFrame, column: str, values: Sequence[str]) -> pd.Series:
    """The rows that stay though they were not picked: a model's cuts, the training points and the training loss."""
    if column == "model":
        return table["model"].isin([*maps.cut_names(values), "target"])
    if column == "curve":
        return table["model"] == "target"
    if column in ("metric", "set") and "metric" in table:
        return table["metric"] == "training_loss"
    return pd.Series(False, table.index)
