"""A text file as cells. chardet finds the encoding, CleverCSV chooses the separator, and pandas splits the lines."""

import io
import json
import re
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import chardet
import numpy as np
import pandas as pd
from clevercsv.detect_pattern import pattern_score
from clevercsv.dialect import SimpleDialect

from predvar.data.own import limits
from predvar.data.own.names import quote
from predvar.errors import PredvarError

NAME_ENCODING = "name its encoding with --encoding (config key encoding), such as cp1251 for Cyrillic or cp1252"
SEPARATORS = "\t;|,"  # the comma loses ties, because it may be a decimal mark
TOP_ROWS = 200  # the separator and the header are looked for among this many rows


class Grid(NamedTuple):
    """The rows that hold anything. Their index holds line numbers, and is named after the file."""

    cells: pd.DataFrame
    sizes: pd.Series
    """How many cells each row had, before short ones were filled up."""
    separator: str
    hashed: list[int]
    """The lines that start with a # outside quotation marks."""


def read_cells(path: Path, encoding: str | None) -> Grid:
    text = _decode(path, encoding)
    if hint := re.match(r'"?sep=([^"\n])"?[,;\t]*(?=\n)', text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = _separator(text)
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
    hashed = [line for line in index if lines[line - 1].lstrip().startswith("#")]
    return Grid(pd.DataFrame(cells[used], index, dtype=object), pd.Series(sizes[used], index), separator, hashed)


def _decode(path: Path, encoding: str | None) -> str:
    limits.check(path, path.stat().st_size, limits.TABLE_BYTES, "bytes")
    data = path.read_bytes()
    # chardet misreads UTF-16 that has no byte-order mark. JSON's rule goes by where the zero bytes fall.
    unicode = json.detect_encoding(data)
    used = encoding or chardet.detect(data, include_encodings=(unicode, "cp1252"), max_bytes=len(data) + 1)["encoding"]
    try:
        text = io.TextIOWrapper(io.BytesIO(data), used or unicode).read().removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise PredvarError(f"{path}: cannot be read as {used or unicode} text; {NAME_ENCODING}") from error
    # Any bytes pass for Windows-1252, but other alphabets then show as runs of accents.
    if not encoding and used == "Windows-1252" and (garbled := re.search(r"[^\0-\x7f]{3,}", text)):
        raise PredvarError(f"{path}: {quote(garbled[0])} may be text in another alphabet; {NAME_ENCODING}")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise PredvarError(f"{path}, line {line}: a NUL byte, so not plain text; save it as CSV in UTF-8")
    return text


def _unquoted(text: str, separators: str) -> list[str]:
    """A line for each row, with an x in place of every quoted cell."""
    if '"' in text:
        text = re.sub(rf'(?m)(^|[{re.escape(separators)}]) *"[^"]*(""[^"]*)*"', r"\1x", text)
    return text.split("\n")


def _separator(text: str) -> str:
    lines = [line.strip(" ") for line in _unquoted(text[:1_000_000], SEPARATORS + " ") if line.strip()][:TOP_ROWS]
    rows = [line for line in lines if not re.match("#+ ", line)]
    holding = {mark: sum(mark in row for row in rows) for mark in SEPARATORS + " "}
    # Names hold spaces too, so a space separates only where nothing else does.
    mostly_spaces = 2 * holding[" "] > len(rows) > 2 * max(holding[mark] for mark in SEPARATORS)
    if mostly_spaces and any(" " in row for row in rows[-2:]):  # and not only in titles
        return " "

    def regularity(mark: str) -> float:
        """A line that starts with # may be a comment, or the header."""
        parts = (rows, lines) if holding[mark] or not rows else (rows,)
        return max(pattern_score("\n".join(part), SimpleDialect(mark, "", "")) for part in parts)

    return max(SEPARATORS, key=regularity)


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
