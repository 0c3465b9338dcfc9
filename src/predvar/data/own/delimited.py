"""Splitting a CSV or TSV file into named columns of text."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

from predvar.data.own import limits
from predvar.data.own.names import SPREADSHEET_ERROR, fold, quote, tidy
from predvar.errors import PredvarError

SEPARATORS = "\t;|,"  # the comma loses ties, because it may be a decimal mark
TOP_ROWS = 200  # the separator and the header are looked for among this many rows
NUMERIC = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")
INDEX_NAME = re.compile(r"Unnamed: 0(\.\d+)?|\.\.\.1")
SUMMARY = re.compile(
    r"(?i:(grand )?total[se]?|totaal|gesamt\w*|sum(m?a|me)?|somm[ae]|mean|average|avg|mittelwert|moyenne|promedio):?"
    "|All"  # the margin of a pandas table
)
STATISTIC = re.compile(r"(?i:s\.?[de]\.?m?|std|st(d|andard)?\.? ?dev\w*|median|var(iance)?|m(in|ax)(imum)?|count|n):?")
"""These may follow a summary row, but alone they may be a name."""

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
    if _has_row_names(names, body, separator):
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
    lines = io.StringIO(text).readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while (start := reader.line_num) < len(lines):
        try:
            raw = next(reader)
        except csv.Error as error:
            # A title or a comment is prose, and may quote as it likes.
            raw = lines[start : reader.line_num]
            if len(raw) > 1 or (separator in raw[0] and not re.match("#+ ", raw[0])):
                cause = "a quotation mark is misplaced or never closed, or a cell is too long"
                raise PredvarError(f"{path}, line {start + 1}: {cause}") from error
        if any(cells := list(map(str.strip, raw))):
            yield start + 1, cells


def _filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def _is_comment(cells: list[str], width: int) -> bool:
    if not cells[0].startswith("#") or SPREADSHEET_ERROR.fullmatch(cells[0]):
        return False
    prose = cells[0].lstrip("#")[:1] in ("", " ")  # #1 may be a name
    return len(cells) == 1 < width or (prose and (len(cells) != width or _filled(cells) == 1 < width))


def _find_header(path: Path, rows: list[Row], expected: Sequence[str]) -> int:
    """The index of the first row that has the expected names and spans the table."""
    widths = Counter(_filled(cells) for _, cells in rows)
    usual = max(widths, key=lambda width: (widths[width], width))
    wanted = set(map(fold, expected))

    def likeness(index: int) -> tuple[bool, bool, bool]:
        cells = rows[index][1]
        named = any(fold(cell.removeprefix("# ")) in wanted for cell in cells)
        spans = _filled(cells) >= max(usual - 1, min(usual, 2))  # an index column has no name
        plain = _filled(cells) >= usual and not cells[0].startswith("#") and not any(map(NUMERIC.fullmatch, cells))
        return named, spans, named and plain

    start = max(range(len(rows)), key=likeness)
    for line, cells in rows[:start]:
        numbers = sum(bool(NUMERIC.fullmatch(cell)) for cell in cells)
        if _filled(cells) >= usual and 2 * numbers > usual:
            raise PredvarError(f"{path}, line {line}: data above the header on line {rows[start][0]}")
    return start


def _refuse_summary(path: Path, body: list[Row]) -> None:
    """Refuse closing rows of totals and statistics, which could otherwise pass for examples."""
    for line, row in reversed(body):
        label = next(filter(None, row))
        if not (SUMMARY.fullmatch(label) or STATISTIC.fullmatch(label)) or sum(label in cells for _, cells in body) > 1:
            return
        if SUMMARY.fullmatch(label):
            raise PredvarError(
                f"{path}, line {line}: {quote(label)} starts a summary row; delete it and any rows below, "
                "or move it up if it is an example"
            )


def _has_row_names(names: list[str], body: list[Row], separator: str) -> bool:
    """Whether rows start with a name that has no cell in the header, as R's write.table has it."""
    if len(names) < 2 or not all(len(cells) == len(names) + 1 and cells[-1] for _, cells in body):
        return False
    first = [cells[0] for _, cells in body]
    # Between commas, the extra cell may come from a decimal comma, unless the numbers count the rows.
    numbered = all(map(str.isdecimal, first)) if separator != "," else first == [str(n + 1) for n in range(len(first))]
    return len(set(first)) == len(first) and (numbered or not any(map(NUMERIC.fullmatch, first)))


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
        if not columns and _is_index(name, cells):
            continue
        if name:
            columns.append(Column(path, name, cells, lines))
        elif any(cells):
            line = next(line for line, cell in zip(lines, cells, strict=True) if cell)
            raise PredvarError(f"{path}, line {line}: column {number} has a value but no name in the header")
    return columns


def _is_index(name: str, cells: Sequence[str]) -> bool:
    """Whether a first column only names the rows. Joined tables start their count again."""
    if any(re.fullmatch(r"[+-]?\d*[.,]\d+", cell) for cell in cells):
        return False
    if name:
        return bool(INDEX_NAME.fullmatch(name))
    counts = all(map(str.isdecimal, cells)) and all(int(b) in (int(a) + 1, int(cells[0])) for a, b in pairwise(cells))
    return counts or len(set(cells)) == len(cells)
