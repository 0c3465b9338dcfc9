"""A text file as cells. chardet finds the encoding, CleverCSV chooses the separator, and pandas splits the lines."""

import io
import json
import re
from itertools import accumulate
from pathlib import Path

import chardet
import pandas as pd
from clevercsv.detect_pattern import pattern_score
from clevercsv.dialect import SimpleDialect

from predvar.data.own import limits
from predvar.data.own.names import quote
from predvar.errors import PredvarError

NAME_ENCODING = "name its encoding with --encoding (config key encoding), such as cp1251 for Cyrillic or cp1252"
SEPARATORS = "\t;|,"  # the comma loses ties, because it may be a decimal mark
TOP_ROWS = 200  # the separator and the header are looked for among this many rows


def read_cells(path: Path, encoding: str | None) -> tuple[pd.DataFrame, str, list[int]]:
    """The rows that hold anything, the separator, and the lines that start with a bare #.

    The index holds line numbers and is named after the file. A short row ends in missing values.
    """
    text = _decode(path, encoding)
    if hint := re.match(r'"?sep=([^"\n])"?[,;\t]*(?=\n)', text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = _separator(text)
    lines = [_without_prose_quotes(line, separator) for line in text.split("\n")]
    if separator == " ":
        lines = [re.sub(r"[ \t]+", " ", line.strip()) for line in lines]
    rows, line = {}, 1
    for record in _split(path, lines, separator).to_numpy():
        cells = [cell for cell in record if isinstance(cell, str)]
        if any(stripped := list(map(str.strip, cells))):
            rows[line] = [*stripped, *record[len(cells) :]]
        line += 1 + "".join(cells).count("\n")
    if not rows:
        raise PredvarError(f"{path}: the file is empty")
    frame = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name=str(path)), dtype=object)
    return frame, separator, [line for line in rows if lines[line - 1].lstrip().startswith("#")]


def _decode(path: Path, encoding: str | None) -> str:
    limits.check(path, path.stat().st_size, limits.TABLE_BYTES, "bytes")
    data = path.read_bytes()
    # JSON's rule tells the forms of Unicode apart by a mark or by where the zero bytes fall.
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
    return re.sub(rf'(?m)(^|[{re.escape(separators)}]) *"[^"]*(""[^"]*)*"', r"\1x", text).split("\n")


def _separator(text: str) -> str:
    lines = [line.strip(" ") for line in _unquoted(text[:1_000_000], SEPARATORS + " ") if line.strip()][:TOP_ROWS]
    rows = [line for line in lines if not re.match("#+ ", line)]
    holding = {mark: sum(mark in row for row in rows) for mark in SEPARATORS + " "}
    # Names hold spaces too, so a space separates only where nothing else does.
    if 2 * holding[" "] > len(rows) > 2 * max(holding[mark] for mark in SEPARATORS):
        return " "
    return max(SEPARATORS, key=lambda mark: pattern_score("\n".join(rows or lines), SimpleDialect(mark, "", "")))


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
