"""A text file as cells. chardet finds the encoding, CleverCSV chooses the separator, and pandas splits the lines."""

import io
import re
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import chardet
import clevercsv
import numpy as np
import pandas as pd

from predvar.data.own import limits
from predvar.errors import PredvarError
from predvar.settings.data import Reading

NAME_ENCODING = "name its encoding with --encoding (config key encoding), such as cp1251 for Cyrillic"
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
SEPARATORS = ("\t", ";", "|", ",", " ")
NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
TOP_ROWS = 200  # the separator and the header are looked for among this many rows


class Cells(NamedTuple):
    """The rows that hold anything. Their index holds line numbers, and is named after the file."""

    cells: pd.DataFrame
    sizes: pd.Series
    """How many cells each row had, before short ones were filled up."""
    separator: str
    hashed: list[int]
    """The lines that start with a # outside quotation marks."""
    quoted: list[int]
    """The lines that start with a quotation mark."""
    notes: list[str]


def read_cells(path: Path, options: Reading) -> Cells:
    text, encoding = _decode(path, options.encoding)
    is_plain = options.encoding or encoding.lower() in ("ascii", "utf-8", "utf-8-sig")
    notes = [] if is_plain else [f"{path}: read as {encoding}; if names look wrong, {NAME_ENCODING}"]
    if hint := re.match(r'"?sep=([^"\n])"?[,;\t]*(?=\n)', text):
        text = text[hint.end() :]
    separator = options.sep or (hint[1] if hint else _separator(text))
    separator = NAMED_SEPARATORS.get(separator, separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise PredvarError(f"{path}: --sep (config key sep) should be one character, tab or space, not {separator!r}")
    lines = [_without_prose_quotes(line, separator) for line in text.split("\n")]
    if separator == " ":
        lines = [re.sub(r"[ \t]+", " ", line.strip()) for line in lines]
    split = _split(path, lines, separator)
    sizes, written = split.count(axis=1).to_numpy(), split.to_numpy(na_value="")
    starts = np.cumsum([1, *(1 + "".join(row).count("\n") for row in written.tolist())])[:-1]
    cells = np.frompyfunc(str.strip, 1, 1)(written)
    if not (used := cells.astype(bool).any(axis=1)).any():
        raise PredvarError(f"{path}: the file is empty")
    index = pd.Index(starts[used], name=str(path))
    hashed, quoted = ([line for line in index if lines[line - 1].lstrip().startswith(mark)] for mark in '#"')
    rows = pd.DataFrame(cells[used], index, dtype=object)
    return Cells(rows, pd.Series(sizes[used], index), separator, hashed, quoted, notes)


def _decode(path: Path, encoding: str | None) -> tuple[str, str]:
    """The text, and the encoding that it was read in."""
    limits.check(path, path.stat().st_size, limits.TABLE_BYTES, "bytes")
    data = path.read_bytes()
    used = encoding or chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) + 1)["encoding"] or "utf-8"
    try:
        text = io.TextIOWrapper(io.BytesIO(data), used).read().removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise PredvarError(f"{path}: cannot be read as {used} text; {NAME_ENCODING}") from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise PredvarError(f"{path}, line {line}: a NUL byte, so not plain text; save it as CSV in UTF-8")
    return text, used


def _separator(text: str) -> str:
    """CleverCSV's choice for the first rows, without comments and the spaces that align columns."""
    lines = re.sub(" *\t *", "\t", re.sub(" +", " ", text[:1_000_000])).split("\n")
    rows = [line.strip(" ") for line in lines if line.strip() and not re.match(" ?#+ ", line)][:TOP_ROWS]
    dialect = clevercsv.Detector().detect("\n".join(rows), delimiters=SEPARATORS)
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _unquoted(text: str, separator: str) -> list[str]:
    """A line for each row, with an x in place of every quoted cell."""
    if '"' in text:
        text = re.sub(rf'(?m)(^|{re.escape(separator)}) *"[^"]*(""[^"]*)*"', r"\1x", text)
    return text.split("\n")


def _without_prose_quotes(line: str, separator: str) -> str:
    """A title or a comment may quote as it likes."""
    title = separator not in line and re.match(r'"[^"]+"[^"]', line)
    return line.replace('"', "") if (title or re.match("#+ ", line)) and line.count('"') % 2 == 0 else line


def _split(path: Path, lines: list[str], separator: str) -> pd.DataFrame:
    text = "\n".join(lines)
    width = 1 + max(row.count(separator) for row in _unquoted(text, separator))
    limits.check(path, width * len(lines), limits.TABLE_CELLS, "cells")
    stream = io.StringIO(text)
    as_text = {"dtype": object, "na_filter": False, "skipinitialspace": True, "skip_blank_lines": False}
    try:
        # Only the Python engine refuses a stray quotation mark, and tells a short row from an empty cell.
        return pd.read_csv(stream, sep=separator, names=range(width), engine="python", **as_text)
    except pd.errors.ParserError as error:
        above = lines[: text.count("\n", 0, stream.tell() - 1)]
        marks = accumulate((line.count('"') for line in above), initial=0)
        start = max(number for number, count in enumerate(marks, 1) if count % 2 == 0)
        cause = "a quotation mark is misplaced or never closed, or a cell is too long"
        raise PredvarError(f"{path}, line {start}: {cause}") from error
