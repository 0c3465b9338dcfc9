"""Turning columns of text into numbers, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Sequence

import numpy as np

from predvar.data.own.delimited import Column
from predvar.data.own.names import SPREADSHEET_ERROR, quote
from predvar.errors import PredvarError

OTHER_MARK = {".": ",", ",": "."}
MARK_NAME = {".": "decimal point", ",": "decimal comma"}
SPACERS = " '\u2019\u00a0\u2009\u202f"  # these group thousands under either decimal mark
TRUTH = {"false": 0.0, "true": 1.0}
MISSING = {"", "na", "n/a", "n.a.", "nan", "<na>", "null", "?", "-", "--", "\u2013", "\u2014", ".", "\\n"}
SPELLING = {
    mark: re.compile(
        rf"[+\u2212-]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other}{SPACERS}]\d{{3}})+)"
        rf"([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, other in OTHER_MARK.items()
}
TO_PYTHON = {mark: str.maketrans(mark + "\u2212", ".-", other + SPACERS) for mark, other in OTHER_MARK.items()}


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING or bool(SPREADSHEET_ERROR.fullmatch(cell))


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    return any(pattern.fullmatch(cell) for pattern in SPELLING.values())


def parse_columns(columns: Sequence[Column], separator: str) -> list[np.ndarray]:
    """Each column as finite float64.

    A column is read with the decimal mark that its own cells prove, or else the one that the others agree on.
    """
    proofs = [_proven_mark(column.cells) for column in columns]
    proven = set(filter(None, proofs))
    agreed = next(iter(proven)) if len(proven) == 1 else None
    # Programs that write decimal commas separate cells with something else.
    point_is_safe = separator == "," and "," not in proven
    return [
        _parse(column, proof or agreed or _unproven_mark(column, point_is_safe))
        for column, proof in zip(columns, proofs, strict=True)
    ]


def _proven_mark(cells: Sequence[str]) -> str | None:
    """The mark of the first cell that can be read in only one way, such as 0,5 or 1,234.5."""
    for cell in cells:
        if "." in cell or "," in cell:
            marks = [mark for mark, pattern in SPELLING.items() if pattern.fullmatch(cell)]
            if len(marks) == 1:
                return marks[0]
    return None


def _unproven_mark(column: Column, point_is_safe: bool) -> str:
    """The point, for a column in which the choice changes nothing or is safe."""
    for index, cell in enumerate(column.cells):
        if ("," in cell or ("." in cell and not point_is_safe)) and is_number(cell):
            whole, fraction = re.sub("[.,]", "", cell), cell.replace(",", ".")
            raise PredvarError(
                f"{column.where(index)}: {quote(cell)} could be {whole} or {fraction}, and the file does not "
                f"settle which; write {whole} or {fraction}0"
            )
    return "."


def _parse(column: Column, mark: str) -> np.ndarray:
    values = _parse_plain(column.cells, mark)
    if values is not None:
        return values
    if all(cell.casefold() in TRUTH for cell in column.cells):
        return np.array([TRUTH[cell.casefold()] for cell in column.cells])
    return np.array([_parse_cell(column, index, mark) for index in range(len(column.cells))])


def _parse_plain(cells: Sequence[str], mark: str) -> np.ndarray | None:
    """The fast path: all values, or None if any cell needs a closer look."""
    joined = "".join(cells)
    if OTHER_MARK[mark] in joined or "_" in joined:  # float() takes 1_0 for ten
        return None
    try:
        values = np.array(cells if mark == "." else [cell.replace(",", ".") for cell in cells], np.float64)
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None


def _parse_cell(column: Column, index: int, mark: str) -> float:
    cell = column.cells[index]
    if SPELLING[mark].fullmatch(cell):
        value = float(cell.translate(TO_PYTHON[mark]))
        if math.isfinite(value):
            return value
        cause = "is too large a number"
    elif is_missing(cell):
        raise missing_value(column.where(index), cell)
    elif is_number(cell):
        first = next(n for n, other in enumerate(column.cells) if _proven_mark([other]))
        cause = (
            f"does not fit the {MARK_NAME[mark]} of {quote(column.cells[first])} on line "
            f"{column.lines[first]}; use one decimal mark"
        )
    else:
        cause = "is not a plain, finite number"
    raise PredvarError(f"{column.where(index)}: {quote(cell)} {cause}")


def missing_value(where: str, cell: str) -> PredvarError:
    shown = quote(cell) if cell else "empty"
    return PredvarError(f"{where}: the value is missing ({shown}); fill it in or delete the row")
