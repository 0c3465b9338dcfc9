"""Splitting a CSV or TSV file into named columns of text."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from predvar.data.own import limits
from predvar.data.own.names import fold, quote, tidy
from predvar.errors import PredvarError

SEPARATORS = "\t;|,"  # the comma loses ties, because it may be a decimal mark
TOP_ROWS = 200  # the separator and the header are looked for among this many rows
NUMERIC = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")
INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)?|\.\.\.1")
SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)

Row = tuple[int, list[str]]  # line number and cells


@dataclass(frozen=True)
class Column:
    """The cells of one column, and the line that each is on."""

    path: Path
    name: str
    cells: Sequence[str]
    lines: Sequence[int]

    def where(self, index: int) -> str:
        return f"{self.path}, line {self.lines[index]}, column {quote(self.name)}"


@dataclass(frozen=True)
class Table:
    path: Path
    separator: str
    header_line: int
    columns: list[Column]
    lines: Sequence[int]


def read_table(path: Path, expected: Sequence[str] = ()) -> Table:
    """Read a table. Names `expected` in the header help to tell it from a title."""
    text = _decode(path)
    hint = re.match(r'"?sep=([^"\n])"?[,;\t]*(?=\n)', text)
    if hint:
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = max(SEPARATORS, key=lambda candidate: _regular_rows(text, candidate))
    limits.check(path, text.count(separator) + text.count("\n"), limits.TABLE_CELLS, "cells")

    rows = list(_split(path, text, separator))
    if not rows:
        raise PredvarError(f"{path}: the file is empty")
    start = _find_header(path, rows[:TOP_ROWS], expected)
    header_line, header = rows[start]
    body = [row for row in rows[start + 1 :] if row[1] != header and not _is_comment(row[1], len(header))]
    if not body:
        raise PredvarError(f"{path}: no rows of data below the header on line {header_line}")
    _refuse_summary(path, body)
    names = [tidy(name) for name in header]
    names[0] = names[0].removeprefix("# ")  # as numpy.savetxt writes a header
    if _has_row_names(names, body):
        names.insert(0, "")
    return Table(path, separator, header_line, _columns(path, names, body), [line for line, _ in body])


def _decode(path: Path) -> str:
    """The file's text, with \\n for every line end."""
    limits.check(path, path.stat().st_size, limits.TABLE_BYTES, "bytes")
    data = path.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    elif b"\0" in data[:2]:
        encodings = ["utf-16-be" if data[0] == 0 else "utf-16-le"]
    else:
        encodings = ["utf-8-sig", "cp1252"]
    for encoding in encodings:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise PredvarError(f"{path}, line {line}: a NUL byte, so not plain text; save it as CSV in UTF-8")
        return text
    raise PredvarError(f"{path}: not text in UTF-8, UTF-16 or Windows-1252; save it as CSV in UTF-8")


def _regular_rows(text: str, separator: str) -> int:
    """How many of the top lines this separator splits into equally many cells."""
    lines = (line for line in text[:1_000_000].split("\n") if line.strip())
    unquoted = (re.sub(r'"[^"]*"', "", line) for line in islice(lines, TOP_ROWS))
    counts = Counter(line.count(separator) for line in unquoted if separator in line)
    return max(counts.values(), default=0)


def _split(path: Path, text: str, separator: str) -> Iterator[Row]:
    """The rows that hold anything, without space around their cells."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for raw in reader:
            cells = list(map(str.strip, raw))
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = "a quotation mark is misplaced or never closed, or a cell is too long"
        raise PredvarError(f"{path}, line {line}: {cause}") from error


def _filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def _is_comment(cells: list[str], width: int) -> bool:
    if not cells[0].startswith("#") or cells[0].startswith("#N/A"):
        return False
    return _filled(cells) == 1 < width or (cells[0].startswith("# ") and len(cells) != width)


def _find_header(path: Path, rows: list[Row], expected: Sequence[str]) -> int:
    """The index of the first row that has the expected names and spans the table."""
    widths = Counter(_filled(cells) for _, cells in rows)
    usual = max(widths, key=lambda width: (widths[width], width))
    wanted = set(map(fold, expected))

    def likeness(index: int) -> tuple[bool, bool]:
        cells = rows[index][1]
        named = any(fold(cell.removeprefix("# ")) in wanted for cell in cells)
        return named, _filled(cells) >= max(usual - 1, min(usual, 2))  # an index column has no name

    start = max(range(len(rows)), key=likeness)
    for line, cells in rows[:start]:
        numbers = sum(bool(NUMERIC.fullmatch(cell)) for cell in cells)
        if _filled(cells) >= usual and 2 * numbers > usual:
            raise PredvarError(f"{path}, line {line}: data above the header on line {rows[start][0]}")
    return start


def _refuse_summary(path: Path, body: list[Row]) -> None:
    """Refuse a closing row of totals, which could otherwise pass for an example."""
    line, last = body[-1]
    label = next(filter(None, last))
    if SUMMARY.fullmatch(label) and not any(label in cells for _, cells in body[:-1]):
        raise PredvarError(f"{path}, line {line}: {quote(label)} starts a summary row; delete the row")


def _has_row_names(names: list[str], body: list[Row]) -> bool:
    """Whether rows start with a name that has no cell in the header, as R's write.table has it."""
    if len(names) < 2 or not all(len(cells) == len(names) + 1 and cells[-1] for _, cells in body):
        return False
    first = [cells[0] for _, cells in body]
    counts_rows = first == [str(number + 1) for number in range(len(first))]
    return counts_rows or (len(set(first)) == len(first) and not any(map(NUMERIC.fullmatch, first)))


def _columns(path: Path, names: list[str], body: list[Row]) -> list[Column]:
    """The named columns. Empty ones and a leading index are left out."""
    while len(names) > 1 and not names[-1]:
        names = names[:-1]
    width = len(names)
    for line, row in body:
        if len(row) < width or any(row[width:]):
            count = len(row) if len(row) < width else max(n + 1 for n, cell in enumerate(row) if cell)
            raise PredvarError(f"{path}, line {line}: the header has {width} cells but this row has {count}")
    lines = [line for line, _ in body]
    columns: list[Column] = []
    transposed = zip(*(row for _, row in body), strict=False)
    for number, (name, cells) in enumerate(zip(names, transposed, strict=False), 1):
        if not columns and INDEX_NAME.fullmatch(name) and not any(map(_is_fraction, cells)):
            continue
        if name:
            columns.append(Column(path, name, cells, lines))
        elif any(cells):
            line = next(line for line, cell in zip(lines, cells, strict=True) if cell)
            raise PredvarError(f"{path}, line {line}: column {number} has a value but no name in the header")
    return columns


def _is_fraction(cell: str) -> bool:
    return bool(re.fullmatch(r"[+-]?\d*[.,]\d+", cell))
