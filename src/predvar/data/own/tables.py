"""Choosing a table's feature and target columns."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from predvar.data.own import targets
from predvar.data.own.delimited import Column, Table, read_table
from predvar.data.own.examples import Examples, Layout
from predvar.data.own.names import fold, listing, quote, suggestion
from predvar.data.own.numbers import TRUTH, is_missing, is_number, parse_columns
from predvar.errors import PredvarError

UNIT = re.compile(r"[%$€£¥]|(?<=\d)\s*[kmc]?[gms]$")


def read_training(path: Path, target: str | None, task: str, ignore: Sequence[str]) -> Examples:
    table = read_table(path, [target] if target else [])
    if not target:
        raise PredvarError(f"{path}: name the target column (--target, config key target); {_header(table)}")
    goal = _only(table, target)
    left_out = {fold(column.name) for name in ignore for column in _find(table, name)} | {fold(goal.name)}
    names = sorted((column.name for column in table.columns if fold(column.name) not in left_out), key=fold)
    if not names:
        raise PredvarError(f"{path}: no feature columns are left beside the target; {_header(table)}")
    features = _select(table, names)
    for column in features:
        _refuse_text(column)

    if task == "regress" or _holds_numbers(goal, task):
        *inputs, values = parse_columns([*features, goal], table.separator)
        y, classes = targets.from_numbers(values, task, goal.where)
    else:
        inputs = parse_columns(features, table.separator)
        y, classes = targets.from_names(targets.text_names(goal.cells, goal.where), goal.where)
    return _examples(table, inputs, y, Layout((len(names),), tuple(names), classes, goal.name))


def read_like(path: Path, layout: Layout, labelled: bool) -> Examples:
    if not layout.columns:
        kinds = "a folder of images or an .npz file" if len(layout.shape) == 3 else "an .npz file"
        raise PredvarError(f"{path}: a table cannot match training data without named columns; use {kinds}")
    table = read_table(path, layout.columns)
    features = _select(table, layout.columns)
    if not labelled:
        return _examples(table, parse_columns(features, table.separator), None, layout)
    if layout.target is None:
        raise PredvarError(f"{path}: the training data names no target column to read labels from")

    goal = _only(table, layout.target)
    if not layout.classes:
        *inputs, values = parse_columns([*features, goal], table.separator)
        return _examples(table, inputs, values.reshape(-1, 1), layout)
    if all(map(is_number, layout.classes)):
        *inputs, values = parse_columns([*features, goal], table.separator)
        names = targets.number_names(values)
    else:
        inputs = parse_columns(features, table.separator)
        # The training classes are valid whatever they look like, such as "-" in a file without a "+".
        known = set(goal.cells) <= set(layout.classes)
        names = list(goal.cells) if known else targets.text_names(goal.cells, goal.where)
    return _examples(table, inputs, targets.to_labels(names, layout.classes, goal.where), layout)


def _examples(table: Table, inputs: list[np.ndarray], y: np.ndarray | None, layout: Layout) -> Examples:
    return Examples(np.stack(inputs, axis=1), y, tuple(map(str, table.lines)), layout)


def _header(table: Table) -> str:
    """What the header holds, as the end of a message."""
    names = [column.name for column in table.columns]
    found = f"the columns on line {table.header_line} are {listing(names) or 'unnamed'}"
    if len(names) == 1:
        return f"{found} (cells must be separated by commas, semicolons, tabs or |)"
    if 2 * sum(map(is_number, names)) >= len(names):
        return f"{found} (is the header row missing?)"
    return found


def _find(table: Table, name: str) -> list[Column]:
    found = [column for column in table.columns if fold(column.name) == fold(name)]
    if not found:
        hint = suggestion(name, [column.name for column in table.columns])
        raise PredvarError(f"{table.path}: no column is named {quote(name)}{hint}; {_header(table)}")
    return found


def _only(table: Table, name: str) -> Column:
    found = _find(table, name)
    if len(found) > 1:
        raise PredvarError(
            f"{table.path}, line {table.header_line}: {len(found)} columns are named {quote(name)} "
            "(letter case does not count); rename or delete one"
        )
    return found[0]


def _select(table: Table, names: Sequence[str]) -> list[Column]:
    """`_only` for many names, in linear time: a table can have thousands of columns."""
    counts = Counter(fold(column.name) for column in table.columns)
    columns = {fold(column.name): column for column in table.columns}
    return [columns[fold(name)] if counts[fold(name)] == 1 else _only(table, name) for name in names]


def _refuse_text(column: Column) -> None:
    """Refuse a feature column that has no number at all."""
    if any(is_number(cell) or cell.casefold() in TRUTH for cell in column.cells):
        return
    index = next((n for n, cell in enumerate(column.cells) if not is_missing(cell)), None)
    found = "no values" if index is None else f"text such as {quote(column.cells[index])}"
    raise PredvarError(
        f"{column.where(index or 0)}: this column holds {found}, but features must be plain numbers; "
        "convert it, or leave it out with --ignore (config key ignore)"
    )


def _holds_numbers(goal: Column, task: str) -> bool:
    """Whether a target is numeric. Refuses one that could be numbers or class names."""
    counts = Counter(goal.cells)
    text = [cell for cell in counts if not is_number(cell) and not is_missing(cell)]
    if not text:
        return True
    if task == "auto":
        numbers = sum(count for cell, count in counts.items() if is_number(UNIT.sub("", cell).strip()))
        place, hint = goal.where(goal.cells.index(text[0])), "set the task to classify if these are classes"
        if 2 * numbers > len(goal.cells):
            raise PredvarError(f"{place}: {quote(text[0])} is text in a numeric target; fix it, or {hint}")
        if len(counts) > max(targets.MOST_AUTO_CLASSES, len(goal.cells) / 2):
            raise PredvarError(f"{place}: the target is text with {len(counts):,} different values; {hint}")
    return False
