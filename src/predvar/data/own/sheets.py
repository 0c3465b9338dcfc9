"""Telling a table's examples from what stands around them: titles, a header, comments, an index and totals."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from predvar.data.own.delimited import TOP_ROWS, read_cells
from predvar.data.own.names import SPREADSHEET_ERROR, fold, quote, tidy
from predvar.errors import PredvarError
from predvar.settings.data import Reading

NO_HEADER = "if the file has no header row, use --no-header (config key no_header)"
SEP = "if the cells were split at the wrong mark, name the separator with --sep (config key sep)"
NUMERIC = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")
INDEX_NAME = re.compile(r"Unnamed: 0(\.\d+)?|\.\.\.1")
HASHED_NAME = re.compile(r"#(\d+|[0-9a-fA-F]{6})")
"""A rank or a colour. Only among numbers could it be an example that was commented out."""

SUMMARY = re.compile(
    r"(?i:(grand )?total[se]?|totaal|gesamt\w*|sum(m?a|me)?|somm[ae]|mean|average|avg|mittelwert|moyenne|promedio):?"
    "|All"  # the margin of a pandas table
)
STATISTIC = re.compile(r"(?i:s\.?[de]\.?m?|std|st(d|andard)?\.? ?dev\w*|median|var(iance)?|m(in|ax)(imum)?|count|n):?")
"""These may follow a summary row, but alone they may be a name."""


class Sheet(NamedTuple):
    """`cells` holds the examples as text, by line number and column name."""

    path: Path
    cells: pd.DataFrame
    separator: str
    header_line: int | None
    notes: list[str]


def read_table(path: Path, expected: Sequence[str] | None, options: Reading) -> Sheet:
    """Names `expected` in the header help to tell it from a title. None means no header: columns are numbered."""
    cells, sizes, separator, hashed, quoted, notes = read_cells(path, options)
    if expected is None:
        header_line, header = None, [str(number + 1) for number in range(sizes.mode().max())]
        top = cells.iloc[:TOP_ROWS]
        like_data = top.map(NUMERIC.fullmatch).notna().any(axis=1) | (sizes[top.index] == len(header))
        cells = cells.loc[(like_data & ~top[0].str.startswith("# ")).idxmax() :]
    else:
        header_line = _find_header(path, cells.iloc[:TOP_ROWS], expected)
        header = cells.loc[header_line].tolist()[: sizes[header_line]]
        alike = cells[cells[0] == header[0]]
        cells = cells.drop(alike.index[alike.eq(cells.loc[header_line]).all(axis=1)]).loc[header_line:]
    names = [tidy(name) for name in header]
    names[0] = names[0].removeprefix("# ")  # as numpy.savetxt writes a header
    if separator == " " and names[0] == "#":
        names = names[1:] or names
    cells = _without_comments(path, cells, sizes.ne(len(names)) | (separator == " "), hashed, len(names))
    if cells.empty:
        below = f" below the header on line {header_line}" if header_line else ""
        raise PredvarError(f"{path}: no rows of data{below}")
    _refuse_summary(path, cells)
    names = _fitted(path, cells, sizes, names, quoted, header_line)
    return Sheet(path, _named(path, cells, names), separator, header_line, notes)


def _fitted(
    path: Path, cells: pd.DataFrame, sizes: pd.Series, names: list[str], quoted: list[int], header_line: int | None
) -> list[str]:
    """A name, perhaps empty, for each cell of a row. A row with more or fewer cells is refused."""
    sizes, extents = sizes[cells.index], cells.astype(bool).mul(cells.columns + 1).max(axis=1)
    if header_line is None:
        names = names[: extents.max()]
    elif (extents == len(names) + 1).all() and len(names) > 1:
        if not _are_row_names(cells[0], quoted):
            raise PredvarError(
                f"{path}, line {header_line}: the header has {len(names)} cells but every row has {len(names) + 1}, "
                "so either the first or the last column lacks its name; give it one"
            )
        names = ["", *names]
    while len(names) > 1 and not names[-1]:
        names = names[:-1]
    for line in cells.index[(sizes < len(names)) | (extents > len(names))][:1]:
        model, count = "header" if header_line else "usual row", max(extents[line], min(sizes[line], len(names)))
        raise PredvarError(f"{path}, line {line}: the {model} has {len(names)} cells but this row has {count}; {SEP}")
    return names


def _find_header(path: Path, top: pd.DataFrame, expected: Sequence[str]) -> int:
    """The line of the first row that has the expected names and spans the table."""
    filled, numbers = top.ne("").sum(axis=1), top.map(NUMERIC.fullmatch).notna().sum(axis=1)
    usual, wanted = filled.mode().max(), set(map(fold, expected))
    named = top.map(lambda cell: bool(cell) and fold(cell.removeprefix("# ")) in wanted).any(axis=1)
    spans = filled >= max(usual - 1, min(usual, 2))  # an index column has no name
    spans &= named | ~top[0].str.startswith("#")
    plain = (filled >= usual) & (numbers == 0) & ~top[0].str.startswith("#")
    header = max(top.index, key=lambda line: (named[line], spans[line], named[line] and plain[line]))
    for line in top.index[(top.index < header) & (filled >= usual) & (2 * numbers > usual)][:1]:
        raise PredvarError(f"{path}, line {line}: data above the header on line {header}; {NO_HEADER}")
    return int(header)


def _without_comments(
    path: Path, cells: pd.DataFrame, misfits: pd.Series, hashed: list[int], width: int
) -> pd.DataFrame:
    """A line that starts with # is a comment unless it could be an example, and then it is refused.

    `misfits` marks the lines whose number of cells is no reason to take them for examples.
    """
    marked = cells[[cell.startswith("#") and not SPREADSHEET_ERROR.fullmatch(cell) for cell in cells[0]]]
    comments = []
    for line, row in marked.iterrows():
        alone, prose = width > 1 and not any(row[1:]), row[0].lstrip("#")[:1] in ("", " ")
        if (alone or misfits[line]) if prose else (alone and misfits[line]):
            comments.append(line)
    doubtful = marked.index.drop(comments)
    if len(doubtful) and not any(map(NUMERIC.fullmatch, cells[0])):
        doubtful = doubtful[[not HASHED_NAME.fullmatch(cell) for cell in cells[0][doubtful]]]
    # If every row starts with #, that is part of the names.
    if len(marked) < len(cells):
        for line in doubtful[doubtful.isin(hashed)][:1]:
            raise PredvarError(
                f"{path}, line {line}: {quote(cells.at[line, 0])} could start a comment or an example; "
                "delete the line, or put that cell in quotation marks"
            )
    return cells.drop(comments)


def _refuse_summary(path: Path, cells: pd.DataFrame) -> None:
    """Refuse closing rows of totals and statistics, which could otherwise pass for examples."""
    for line in reversed(cells.index):
        label = next(filter(None, cells.loc[line]))
        if not (SUMMARY.fullmatch(label) or STATISTIC.fullmatch(label)) or cells.eq(label).any(axis=1).sum() > 1:
            return
        if SUMMARY.fullmatch(label):
            raise PredvarError(
                f"{path}, line {line}: {quote(label)} starts a summary row; delete it and any rows below, "
                "or move it up if it is an example"
            )


def refuse_total(table: Sheet, numbers: np.ndarray) -> None:
    """Refuse a last or first row of the others' sums or means, whatever its label. `numbers` may hold NaN."""
    for place, others in ((-1, numbers[:-1]), (0, numbers[1:])):
        # A column with fewer than two values besides zero matches by chance.
        telling = ~np.isnan(numbers[place]) & (np.count_nonzero(np.nan_to_num(others), axis=0) > 1)
        if not telling.any():
            continue
        row, others = numbers[place, telling], others[:, telling]
        sums = np.isclose(row, np.nansum(others, axis=0), rtol=1e-3, atol=0)
        means = np.isclose(row, np.nanmean(others, axis=0), rtol=5e-3, atol=0) & (len(row) > 1)
        blank = table.cells.loc[:, table.cells.iloc[place].eq("").to_numpy()]
        unlabelled = (blank.eq("").sum() == 1).any()
        # In a small table, or at the centre of a design, an example can match too.
        beyond_chance = len(others) >= 5 and len(row) > 1 and row.all()
        if (sums.all() and beyond_chance) or (unlabelled and (sums | means).all()):
            raise PredvarError(
                f"{table.path}, line {table.cells.index[place]}: holds the {'sums' if sums.any() else 'means'} of the "
                "other rows; delete it, or move it among them if it is an example"
            )


def _are_row_names(first: pd.Series, quoted: list[int]) -> bool:
    """Whether first cells look as R's write.table gives row names: distinct and quoted, or else counting the rows."""
    counting = first.tolist() == [str(number + 1) for number in range(len(first))]
    return counting or (first.is_unique and bool(first.index.isin(quoted).all()))


def _named(path: Path, cells: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The named columns. Empty ones and a leading index are left out."""
    kept: list[int] = []
    for number, name in enumerate(names):
        if not kept and _is_index(name, cells[number].tolist()):
            continue
        if name:
            kept.append(number)
        elif (used := cells[number].ne("")).any():
            raise PredvarError(
                f"{path}, line {used.idxmax()}: column {number + 1} has a value but no name in the header"
            )
    return cells[kept].set_axis([names[number] for number in kept], axis=1)


def _is_index(name: str, cells: list[str]) -> bool:
    """Whether a first column only names the rows. Joined tables start their count again."""
    if (name and not INDEX_NAME.fullmatch(name)) or any(re.fullmatch(r"[+-]?\d*[.,]\d+", cell) for cell in cells):
        return False
    counts = all(map(str.isdecimal, cells)) and all(int(b) in (int(a) + 1, int(cells[0])) for a, b in pairwise(cells))
    return bool(name) or counts or len(set(cells)) == len(cells)
