"""Turning columns of text into numbers, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from predvar.data.own.names import SPREADSHEET_ERROR, quote, tidy
from predvar.errors import PredvarError

OTHER_MARK = {".": ",", ",": "."}
MARK_NAME = {".": "decimal point", ",": "decimal comma"}
SPACERS = " '\u2019\u00a0\u2009\u202f"  # these group thousands under either decimal mark
TRUTH = {"false": 0.0, "true": 1.0}
MISSING = {"", "na", "n/a", "n.a.", "nan", "<na>", "null", "?", "-", "--", "\u2013", "\u2014", ".", "\\n"}
MISSING_OPTION = "--missing (config key missing)"
REPLACE_CODES = f"list the words that do mark a missing value after {MISSING_OPTION}"
SPELLING = {
    mark: re.compile(
        rf"[+\u2212-]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other}{SPACERS}]\d{{3}})+(?![eE]))"
        rf"([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, other in OTHER_MARK.items()
}
TO_PYTHON = {mark: str.maketrans(mark + "\u2212", ".-", other + SPACERS) for mark, other in OTHER_MARK.items()}


def place(column: pd.Series, index: int) -> str:
    """Where a cell of a table is, for a message."""
    return f"{column.index.name}, line {column.index[index]}, column {quote(str(column.name))}"


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING or bool(SPREADSHEET_ERROR.fullmatch(cell))


def keeps_usual_codes(codes: Sequence[str] | None) -> bool:
    """Numbers after --missing add to the usual codes for a missing value. Any other list replaces them."""
    return codes is None or (len(codes) > 0 and all(map(is_number, codes)))


def missing_names(cells: Iterable[str], codes: Sequence[str] | None = None) -> set[str]:
    """The marks for a missing value among names. Under the usual codes, a - beside + is a name."""
    names = set(cells)
    listed = {name for name in names if tidy(name) in ("", *(codes or ())) or SPREADSHEET_ERROR.fullmatch(name)}
    if not keeps_usual_codes(codes):
        return listed
    return listed | ({name for name in names if is_missing(tidy(name))} - ({"-"} if "+" in names else set()))


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    return any(pattern.fullmatch(cell) for pattern in SPELLING.values())


def parse_columns(cells: pd.DataFrame, comma_suspected: bool) -> tuple[pd.DataFrame, bool]:
    """The cells as float64, with NaN for a missing value, and whether any column has a decimal comma.

    A column is read with the decimal mark that its own cells prove, or else the one that the others agree on.
    Failing both, 1.234 has a decimal point unless there is a reason to suspect otherwise.
    """
    proofs = {name: _proven_mark(column.tolist()) for name, column in cells.items()}
    proven = set(filter(None, proofs.values()))
    agreed = next(iter(proven)) if len(proven) == 1 else None
    point_is_safe = not comma_suspected and "," not in proven
    parsed = {
        name: _parse(column, proofs[name] or agreed or _unproven_mark(column, point_is_safe))
        for name, column in cells.items()
    }
    return pd.DataFrame(parsed, index=cells.index), "," in proven


def _proven_mark(cells: Iterable[str]) -> str | None:
    """The mark of the first cell that can be read in only one way, such as 0,5 or 1,234.5."""
    for cell in cells:
        if "." in cell or "," in cell:
            marks = [mark for mark, pattern in SPELLING.items() if pattern.fullmatch(cell)]
            if len(marks) == 1:
                return marks[0]
    return None


def _unproven_mark(column: pd.Series, point_is_safe: bool) -> str:
    """The point, for a column in which the choice changes nothing or is safe."""
    for index, cell in enumerate(column.tolist()):
        if ("," in cell or ("." in cell and not point_is_safe)) and is_number(cell):
            whole, fraction = re.sub("[.,]", "", cell), cell.replace(",", ".")
            raise PredvarError(
                f"{place(column, index)}: {quote(cell)} could be {whole} or {fraction}, and the file does not "
                f"settle which; write {whole} or {fraction}0"
            )
    return "."


def _parse(column: pd.Series, mark: str) -> np.ndarray:
    cells = column.tolist()
    joined = "".join(cells)
    if OTHER_MARK[mark] not in joined and "_" not in joined:  # float() takes 1_0 for ten
        with suppress(ValueError):
            return np.asarray_chkfinite(cells if mark == "." else [c.replace(",", ".") for c in cells], np.float64)
    if all(cell.casefold() in TRUTH or is_missing(cell) for cell in cells):
        return np.array([TRUTH.get(cell.casefold(), np.nan) for cell in cells])
    return np.array([_parse_cell(column, index, cell, mark) for index, cell in enumerate(cells)])


def _parse_cell(column: pd.Series, index: int, cell: str, mark: str) -> float:
    if SPELLING[mark].fullmatch(cell):
        value = float(cell.translate(TO_PYTHON[mark]))
        if math.isfinite(value):
            return value
        cause = "is too large a number"
    elif is_missing(cell):
        return math.nan
    elif is_number(cell):
        line, proof = next((line, other) for line, other in column.items() if _proven_mark([other]))
        cause = f"does not fit the {MARK_NAME[mark]} of {quote(proof)} on line {line}; use one decimal mark"
    else:
        cause = "is not a plain, finite number"
    raise PredvarError(f"{place(column, index)}: {quote(cell)} {cause}")


def missing_value(where: str, cell: str, remedy: str = "delete the row") -> PredvarError:
    shown = quote(cell) if cell else "empty"
    return PredvarError(f"{where}: the value is missing ({shown}); fill it in or {remedy}")
