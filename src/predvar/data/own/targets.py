"""Deciding between classes and regression, and numbering classes."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np

from predvar.data.own import limits
from predvar.data.own.names import fold, listing, quote, tidy
from predvar.data.own.numbers import REPLACE_CODES, missing_names, missing_value
from predvar.errors import PredvarError

MOST_AUTO_CLASSES = 20
MOST_GRADES = 7
"""Up to this many whole numbers are classes, however rare some are."""
PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?(e[+-]\d+)?")

Where = Callable[[int], str]  # an example's index -> its place, for messages
Targets = tuple[np.ndarray, tuple[str, ...]]  # y and the class names


def from_numbers(values: np.ndarray, task: str, where: Where) -> Targets:
    """Classes or regression targets from one number per example."""
    if task == "auto":
        distinct, counts = np.unique(values, return_counts=True)
        few_whole = (distinct == np.round(distinct)).all() and len(distinct) <= MOST_AUTO_CLASSES
        # A small sample of a count has few values too, but with gaps between them or a thin tail.
        if few_whole and len(distinct) > MOST_GRADES and counts.min() < 3:
            _refuse_count(values, distinct, counts, where)
        task = "classify" if few_whole else "regress"
    if task == "regress":
        return values.astype(np.float64).reshape(-1, 1), ()
    return from_names(number_names(values), where)


def _refuse_count(values: np.ndarray, distinct: np.ndarray, counts: np.ndarray, where: Where) -> None:
    if distinct[-1] - distinct[0] >= len(distinct) or counts.max() > 4 * counts.min():
        rarest = distinct[counts.argmin()]
        raise PredvarError(
            f"{where(int(np.argmax(values == rarest)))}: the target has {len(distinct)} different whole numbers, and "
            f"{rarest:g} occurs only {counts.min()} time(s), so it could be a quantity or classes; "
            "say which with --task regress or --task classify (config key task)"
        )


def number_names(values: np.ndarray) -> list[str]:
    """Numbers as class names, so that 1 and 1.0 are one class."""
    return [str(int(value) if value == int(value) else value) for value in values.tolist()]


def text_names(cells: Sequence[str], where: Where, codes: Sequence[str] | None) -> list[str]:
    """Text as class names. A mark for a missing value is never a class."""
    names = {cell: tidy(cell) for cell in dict.fromkeys(cells)}
    missing = missing_names(cells, codes)
    for cell, name in names.items():
        if cell in missing:
            raise missing_value(where(cells.index(cell)), name, f"delete it. If it is a name, {REPLACE_CODES}")
        if "\n" in cell:
            raise PredvarError(f"{where(cells.index(cell))}: the class {quote(cell)} spans several lines")
    return [names[cell] for cell in cells]


def from_names(names: Sequence[str], where: Where) -> Targets:
    """Labels and classes, ordered by value if all are numbers and else by name."""
    distinct = list(dict.fromkeys(names))
    if len(distinct) == 1:
        raise PredvarError(f"{where(0)}: every example has the class {quote(names[0])}; two are needed")
    if len(distinct) > limits.CLASSES:
        place = where(names.index(distinct[limits.CLASSES]))
        limits.check(place, len(distinct), limits.CLASSES, "classes")
    refuse_lookalikes(names, where, "classes")
    numeric = all(map(PLAIN_NUMBER.fullmatch, distinct))
    classes = tuple(sorted(distinct, key=lambda name: (float(name) if numeric else 0, fold(name), name)))
    return to_labels(names, classes, where), classes


def refuse_lookalikes(names: Sequence[str], where: Where, kind: str) -> None:
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(names):
        first = spellings.setdefault(unicodedata.normalize("NFKC", fold(name)).rstrip("."), name)
        if first != name and len(name) > 1:  # a and A are two classes in a set of letters
            raise PredvarError(
                f"{where(names.index(name))}: the {kind} {quote(name)} and {quote(first)} differ only in "
                "letter case, letter form or a full stop; spell them alike, or rename one"
            )


def refuse_merged_codes(cells: Sequence[str], values: np.ndarray, where: Where) -> None:
    """1 and 1.0 are one class, but 01 and 1 may be two, as may 1.1 and 1.10, or codes too long for a float."""
    seen: dict[float, tuple[str, str]] = {}
    for cell, value in dict(zip(cells, values.tolist(), strict=True)).items():
        leading_zeros = "".join(re.findall(r"^0+(?=\d)", cell))
        code = leading_zeros if value.is_integer() and abs(value) < 2**53 else cell
        first, first_code = seen.setdefault(value, (cell, code))
        if code != first_code:
            raise PredvarError(
                f"{where(cells.index(cell))}: {quote(cell)} and {quote(first)} are one number but could be two "
                "classes; spell them alike, or put a letter before each code"
            )


def to_labels(names: Sequence[str], classes: Sequence[str], where: Where) -> np.ndarray:
    """Each name's index in `classes`: the same name, or else the only one of equal value or other case."""
    labels = {name: label for label, name in enumerate(classes)}
    for name in dict.fromkeys(names):
        if name not in labels:
            alike = [label for label, other in enumerate(classes) if _loose(other) == _loose(name)]
            if len(alike) != 1:
                raise PredvarError(
                    f"{where(names.index(name))}: {quote(name)} is not one of the training classes, {listing(classes)}"
                )
            labels[name] = alike[0]
    return np.array([labels[name] for name in names], np.int64)


def _loose(name: str) -> float | str:
    return float(name) if PLAIN_NUMBER.fullmatch(name) else fold(name)
