"""What is wrong with values that were read rightly, whether from a table, an array or images."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from predvar.data.own.columns import IGNORE
from predvar.data.own.examples import Examples
from predvar.data.own.names import fold, quote
from predvar.data.own.numbers import MISSING_OPTION, keeps_usual_codes
from predvar.data.own.targets import PLAIN_NUMBER
from predvar.data.subsets import is_constant
from predvar.errors import PredvarError
from predvar.settings.data import Reading

KEEP = "name it after --keep (config key keep)"
ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|idx|index|no|nr)\.?|row.?(names?|num(ber)?|id)?|#)|.*[a-z](Id|ID)")
NINES = re.compile(r"-?9{2,}(\.9+)?")
"""What a code for a missing value looks like."""
FAR = 3
"""Any other repeated value is pointed out if it lies this many times the range of the rest away from them."""


def checked(path: Path, examples: Examples, options: Reading, training: bool) -> Examples:
    """The same examples, unless they are refused."""
    notes, kept = [], set(map(fold, (*examples.layout.kept, *(options.keep or ()))))
    if len(examples.x) > 1 and is_constant(examples.x, 0).all():
        cause = "all examples have the same inputs"
        if examples.x.ndim == 4:
            cause = "all images are the same, as white strokes on a transparent ground are once it is made white"
        if training:
            raise PredvarError(f"{path}: {cause}, so there is nothing to learn")
        notes.append(f"{path}: {cause}")
    unit = "line" if examples.layout.columns else "index"
    for name, column in _columns(examples):
        for value in _far_and_repeated(column) if fold(name) not in kept else ():
            rows = np.flatnonzero(column == value)
            fact = (
                f"{path}, {unit} {examples.rows[rows[0]]}, column {quote(name)}: {_spelt(value)} "
                f"occurs {len(rows):,} times, far outside the other values"
            )
            remedy = f"If it means a missing value, list it after {MISSING_OPTION}"
            if NINES.fullmatch(_spelt(value)) and keeps_usual_codes(options.missing):
                raise PredvarError(f"{fact}. {remedy}; if the column's values are real, {KEEP}")
            notes.append(f"{fact}, and is taken as a number. {remedy}")
    return replace(examples, notes=(*examples.notes, *notes))


def _columns(examples: Examples) -> Iterator[tuple[str, np.ndarray]]:
    """Each numeric input and target, with its name. An array's inputs are numbered, and its targets are `y`."""
    layout, y = examples.layout, examples.y
    if examples.x.ndim == 2:
        names = [name for name in layout.columns for _ in layout.categories.get(name, [name])]
        numbers = [
            str(number) for number in range(layout.shape[0] + len(layout.skipped)) if number not in layout.skipped
        ]
        inputs = zip(names or numbers, examples.x.T, strict=True)
        yield from ((name, column) for name, column in inputs if name not in layout.dates)
    target = layout.target or "y"
    if y is not None and not layout.classes:
        yield from ((target, column) for column in y.T)
    elif y is not None and examples.x.ndim == 2 and all(map(PLAIN_NUMBER.fullmatch, layout.classes)):
        yield target, np.array(layout.classes, float)[y]


def _far_and_repeated(column: np.ndarray) -> list[float]:
    """Up to two repeated values at each end that lie far from the rest. One that is all nines need not lie as far."""
    values, counts = np.unique(column, return_counts=True)
    # In a column that is mostly one value, the others say little of its range.
    varied = 2 * counts.max() <= len(column)
    for low, high in product((2, 1, 0), repeat=2):
        if not 0 < low + high <= len(values) - 2:
            continue
        rest, ends = values[low : len(values) - high], [*range(low), *range(len(values) - high, len(values))]

        def is_far(index: int, rest: np.ndarray = rest) -> bool:
            gap = max(rest[0] - values[index], values[index] - rest[-1]) / (rest[-1] - rest[0])
            if NINES.fullmatch(_spelt(values[index])):
                return gap > 1 or (values[index] < 0 <= rest[0] and len(rest) >= 5)
            return gap > FAR and varied and len(rest) >= 5

        if (counts[ends] > 1).all() and all(map(is_far, ends)):
            return values[ends].tolist()
    return []


def _spelt(value: float) -> str:
    """A value as its file had it, also after rounding to float32."""
    return f"{value:.15g}" if value % 1 == 0 else f"{value:.7g}"


def is_code(values: np.ndarray, codes: Sequence[str] | None) -> np.ndarray:
    """Which values are among the codes, also after rounding to float32."""
    numbers = pd.to_numeric(np.array([code.replace(",", ".") for code in codes or ()], object), errors="coerce")
    return np.isin(values, [*numbers, *numbers.astype(np.float32)])


def counters(columns: dict[str, np.ndarray], others: bool, where: Callable[[str], str]) -> list[str]:
    """The columns that number the rows under the name of an ID. Any later row would look unfamiliar by them.

    Under another name, such a column may be a measurement on a grid, and is refused. A lone input stays, unless there
    are `others` to train on.
    """
    counting = [name for name, column in columns.items() if _counts_rows(name, column)]
    ids = [name for name in counting if ID_NAME.fullmatch(name)]
    if others or len(columns) - len(ids) > 1:
        for name in [name for name in counting if name not in ids][:1]:
            raise PredvarError(
                f"{where(name)}: whole numbers that never repeat may only number the rows. If the column is a "
                f"feature, {KEEP}; if not, {IGNORE}"
            )
    return ids if others or len(ids) < len(columns) else []


def _counts_rows(name: str, column: np.ndarray) -> bool:
    """Whole numbers that never repeat: with no gap in any order, with few gaps in order, or under the name of an ID."""
    if len(column) < 10 or (column % 1).any() or len(np.unique(column)) < len(column):
        return False
    steps, spread = np.diff(column), np.ptp(column) / len(column)
    in_order = abs(np.sign(steps).sum()) == len(steps) and np.abs(steps).min() <= 2
    # Measurements this close together would repeat by chance.
    return bool(spread < 1 or (in_order and spread <= max(2, len(column) / 10)) or ID_NAME.fullmatch(name))


def left_out(path: Path, names: Sequence[str]) -> list[str]:
    return [
        f"{path}: column {quote(name)} only numbers the rows, so it is left out; to train on it, {KEEP}"
        for name in names
    ]
