"""What a table's columns hold: numbers, categories and missing values."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from predvar.data.own import limits, targets
from predvar.data.own.names import fold, listing, quote, tidy
from predvar.data.own.numbers import (
    REPLACE_CODES,
    TRUTH,
    is_missing,
    is_number,
    keeps_usual_codes,
    missing_names,
    missing_value,
    place,
)
from predvar.errors import PredvarError
from predvar.settings.data import Reading
from predvar.wording import some

IGNORE = "leave it out with --ignore (config key ignore)"
DROP = "drop such rows with --drop-missing (config key drop_missing)"
UNIT = re.compile(r"[%$€£¥]|(?<=\d)\s*[kmc]?[gms]$")
MEASUREMENT = re.compile(r"[$€£¥]\s*-?[\d.,]+|-?\d[\d.,\s]*(\s\D+|[%$€£¥]|°[CF]?|[kmcµ]?[gms])?")
"""A number with a unit, or several numbers in one cell. As categories they would lose their order."""


def feature_is_numeric(column: pd.Series) -> bool:
    """One number makes it so. A typing error is then refused, and makes no categories."""
    return any(is_number(cell) or cell.casefold() in TRUTH for cell in column)


def target_is_numeric(column: pd.Series, task: str) -> bool:
    """Refuses a target that could be numbers or class names."""
    counts = column.value_counts(sort=False)
    text = [cell for cell in counts.index if not is_number(cell) and not is_missing(cell)]
    if text and task == "auto":
        numbers = sum(count for cell, count in counts.items() if is_number(UNIT.sub("", cell).strip()))
        where, hint = place(column, column.tolist().index(text[0])), "set the task to classify if these are classes"
        if 2 * numbers > len(column):
            raise PredvarError(f"{where}: {quote(text[0])} is text in a numeric target; fix it, or {hint}")
        if len(counts) > max(targets.MOST_AUTO_CLASSES, len(column) / 2):
            raise PredvarError(f"{where}: the target is text with {len(counts):,} different values; {hint}")
    return task == "regress" or not text


def whole_rows(
    cells: pd.DataFrame, numbers: pd.DataFrame, known: Mapping[str, Sequence[str]], options: Reading
) -> tuple[pd.Index, list[str]]:
    """The lines without a missing value, and a note on the others. Names `known` from training are never missing."""
    gaps = numbers.isna().reindex(columns=cells.columns)
    for name in cells.columns.difference(numbers.columns):
        gaps[name] = cells[name].isin(missing_names(cells[name], options.missing) - set(known.get(name, ())))
    dropped = cells.index[gaps.any(axis=1)]
    if dropped.empty:
        return cells.index, []
    counts = some([f"{count:,} in {quote(str(name))}" for name, count in gaps.sum().items() if count], 6)
    if gaps.all().any():
        where = place(cells[gaps.all().idxmax()], 0)
        raise PredvarError(f"{where}: this column holds no values; fill it in or, if it is a feature, {IGNORE}")
    if not options.drop_missing:
        row, column = np.argwhere(gaps.to_numpy())[0]
        cell = str(cells.iat[row, column])
        could_be_name = cell and cells.columns[column] not in numbers and keeps_usual_codes(options.missing)
        remedy = f"{DROP}. If it is a name, {REPLACE_CODES}" if could_be_name else DROP
        raise missing_value(place(cells.iloc[:, column], row), cell, remedy)
    if len(dropped) == len(cells):
        raise PredvarError(f"{cells.index.name}: every row has a missing value ({counts})")
    # A code such as NA may be a name, as Namibia's is.
    words = {cell for name in cells.columns.difference(numbers.columns) for cell in cells[name][gaps[name]] if cell}
    hint = f"; if {listing(sorted(words), 3)} is a name, {REPLACE_CODES}"
    return cells.index.drop(dropped), [
        f"{cells.index.name}: dropped {len(dropped):,} of {len(cells):,} rows for missing values ({counts}), "
        f"on line(s) {some(map(str, dropped), 5)}{hint if words and keeps_usual_codes(options.missing) else ''}"
    ]


def categories(column: pd.Series) -> list[str]:
    """The categories of a text column, sorted. Text that is unlikely to be categories is refused."""
    names, where = [tidy(cell) for cell in column], partial(place, column)
    distinct = sorted(set(names), key=lambda name: (fold(name), name))
    if all(map(MEASUREMENT.fullmatch, distinct)):
        raise PredvarError(f"{where(0)}: {quote(names[0])} is not a plain number; convert the column, or {IGNORE}")
    if len(distinct) == len(names) or len(distinct) > max(targets.MOST_AUTO_CLASSES, len(names) / 2):
        raise PredvarError(
            f"{where(0)}: text such as {quote(names[0])} has {len(distinct):,} different values in "
            f"{len(names):,} rows, so it is no set of categories; {IGNORE}"
        )
    limits.check(where(0), len(distinct), limits.CLASSES, "categories")
    targets.refuse_lookalikes(names, where, "categories")
    return distinct


def one_hot(column: pd.Series, known: list[str]) -> tuple[np.ndarray, list[str]]:
    """An input for each known category, and a note on the rows that are in none, whatever the letter case."""
    limits.check(place(column, 0), len(column) * len(known), limits.ARRAY_VALUES, "one-hot values")
    spelling = {fold(name): name for name in known} | {name: name for name in known}
    matched = pd.Categorical([spelling.get(tidy(cell)) or spelling.get(fold(cell)) for cell in column], known)
    unseen, notes = column[matched.isna()], []
    if len(unseen):
        notes.append(
            f"{place(unseen, 0)}: the training data has no category {listing(unseen.unique().tolist(), 5)}; "
            f"{len(unseen):,} row(s) count as none of its categories"
        )
    return pd.get_dummies(matched).to_numpy(np.float64), notes
