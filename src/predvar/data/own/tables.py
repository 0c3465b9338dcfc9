"""Choosing a table's feature and target columns, and making examples of its rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from predvar.data.own import columns, dates, targets, values
from predvar.data.own.examples import Examples, Layout
from predvar.data.own.names import fold, listing, quote, suggestion
from predvar.data.own.numbers import is_missing, is_number, parse_columns, place
from predvar.data.own.sheets import NO_HEADER, SEP, Sheet, read_table, refuse_total
from predvar.errors import PredvarError
from predvar.settings.data import Reading


def read_training(path: Path, options: Reading) -> Examples:
    table = read_table(path, None if options.no_header else [options.target or ""], options)
    if not options.target:
        raise PredvarError(f"{path}: name the target column (--target, config key target); {_header(table)}")
    (target,) = _select(table, [options.target])
    _check_first_row(table, target)
    left_out = {target, *_select(table, options.ignore, repeats=True)}
    features = [name for name in table.cells if name not in left_out]
    if not features:
        raise PredvarError(f"{path}: no feature columns are left beside the target; {_header(table)}")
    features = _select(table, features if options.no_header else sorted(features, key=fold))
    plain = _without_codes(table.cells, options)
    numeric = [name for name in features if columns.feature_is_numeric(plain[name])]
    formats = {name: each for name in features if name not in numeric and (each := dates.format_of(plain[name]))}
    if columns.target_is_numeric(plain[target], options.task):
        numeric.append(target)
    # Spreadsheets write semicolons where the comma is the decimal mark.
    numbers, decimal_comma = _numbers(table, plain[numeric], table.separator == ";", options)
    kept = tuple(_select(table, options.keep or ()))
    doubtful = {name: numbers[name].dropna().to_numpy() for name in numbers.columns.difference([target, *kept])}
    counters = values.counters(doubtful, len(doubtful) < len(features), lambda name: f"{path}, column {quote(name)}")
    for name, date_format in formats.items():
        numbers[name] = dates.days(plain[name], date_format)
    features, numbers = [name for name in features if name not in counters], numbers.drop(columns=counters)
    lines, notes = columns.whole_rows(table.cells[[*features, target]], numbers, {}, options)
    cells, numbers = table.cells.loc[lines], numbers.loc[lines]
    notes += values.left_out(path, counters)
    notes += [f"{path}: column {quote(name)} holds dates, which count as numbers of days" for name in formats]

    written, where = cells[target].tolist(), partial(place, cells[target])
    if target in numbers:
        y, classes = targets.from_numbers(numbers[target].to_numpy(), options.task, where)
        if classes:
            targets.refuse_merged_codes(written, numbers[target].to_numpy(), where)
    else:
        y, classes = targets.from_names(targets.text_names(written, where, options.missing), where)
    categories = {name: columns.categories(cells[name]) for name in features if name not in numbers}
    inputs = len(features) + sum(len(names) - 1 for names in categories.values())
    unnamed = table.cells.shape[1] if options.no_header else 0
    layout = Layout(
        (inputs,), tuple(features), classes, target, categories, unnamed, decimal_comma, dates=formats, kept=kept
    )
    return _examples(cells, numbers, y, layout, table.notes + notes)


def read_like(path: Path, layout: Layout, labelled: bool, options: Reading) -> Examples:
    if not layout.columns or layout.target is None:
        kinds = "a folder of images or an .npz file" if len(layout.shape) == 3 else "an .npz file"
        raise PredvarError(f"{path}: a table cannot match training data without named columns; use {kinds}")
    if options.no_header and not layout.unnamed:
        raise PredvarError(f"{path}: needs a header, since the columns of the training table are matched by name")
    table = read_table(path, None if layout.unnamed else layout.columns, options)
    if layout.unnamed:
        table = _numbered_like(table, layout)
    wanted = [*layout.columns, layout.target] if labelled else list(layout.columns)
    cells = table.cells[_select(table, wanted)].set_axis(wanted, axis=1)
    known = {layout.target: layout.classes, **layout.categories}
    text = {*layout.categories, *layout.dates, *([] if all(map(is_number, layout.classes)) else [layout.target])}
    numeric = [name for name in wanted if name not in text]
    comma_suspected = table.separator == ";" or layout.decimal_comma
    numbers, _ = _numbers(table, _without_codes(cells[numeric], options), comma_suspected, options)
    for name, column in _without_codes(cells[list(layout.dates)], options).items():
        usual = layout.dates[str(name)]
        numbers[name] = dates.days(column, dates.format_of(column, usual) or usual)
    lines, notes = columns.whole_rows(cells, numbers, known, options)
    cells, numbers = cells.loc[lines], numbers.loc[lines]
    y = _labels(cells[layout.target], numbers.get(layout.target), layout.classes) if labelled else None
    used = {fold(name) for name in (*layout.columns, layout.target)}
    ignored = [(name, column.loc[lines].tolist()) for name, column in table.cells.items() if fold(name) not in used]
    return replace(_examples(cells, numbers, y, layout, table.notes + notes), ignored=tuple(ignored))


def _without_codes(cells: pd.DataFrame, options: Reading) -> pd.DataFrame:
    return cells.mask(cells.isin(options.missing), "") if options.missing else cells


def _numbers(table: Sheet, cells: pd.DataFrame, comma_suspected: bool, options: Reading) -> tuple[pd.DataFrame, bool]:
    """As `parse_columns`. A code for a missing value counts however its number is spelt."""
    numbers, decimal_comma = parse_columns(cells, comma_suspected)
    numbers = numbers.mask(values.is_code(numbers.to_numpy(np.float64), options.missing))
    refuse_total(table, numbers.to_numpy(np.float64))
    return numbers, decimal_comma


def _labels(column: pd.Series, numbers: pd.Series | None, classes: Sequence[str]) -> np.ndarray:
    written, where = column.tolist(), partial(place, column)
    if numbers is None:
        # Rows with a missing target are gone, and a training class is valid whatever it looks like.
        names = targets.text_names(written, where, codes=())
        return targets.to_labels(names, classes, where)
    if not classes:
        return numbers.to_numpy().reshape(-1, 1)
    targets.refuse_merged_codes(written, numbers.to_numpy(), where)
    return targets.to_labels(targets.number_names(numbers.to_numpy()), classes, where)


def _examples(
    cells: pd.DataFrame, numbers: pd.DataFrame, y: np.ndarray | None, layout: Layout, notes: list[str]
) -> Examples:
    inputs = []
    for name in layout.columns:
        if name in layout.categories:
            column, unseen = columns.one_hot(cells[name], layout.categories[name])
            notes = notes + unseen
        else:
            column = numbers[name].to_numpy()
        inputs.append(column)
    x = np.ascontiguousarray(np.column_stack(inputs))
    return Examples(x, y, tuple(map(str, cells.index)), layout, notes=tuple(notes))


def _numbered_like(table: Sheet, layout: Layout) -> Sheet:
    """Give the columns the numbers that they have in the training table. Only the target may be absent."""
    names, count = [str(number + 1) for number in range(layout.unnamed)], table.cells.shape[1]
    if count == len(names) - 1:
        names.remove(str(layout.target))
    if count != len(names):
        raise PredvarError(
            f"{table.path}: has {count} columns, but without a header it needs the training "
            f"table's {layout.unnamed}, or those without the target"
        )
    return table._replace(cells=table.cells.set_axis(names, axis=1))


def _check_first_row(table: Sheet, target: str) -> None:
    """Refuse a header that was taken for an example, or an example that was taken for the header."""
    if table.header_line is None:
        first, second = table.cells.iloc[0], table.cells.iloc[:2].iloc[-1]
        if not any(is_number(cell) or is_missing(cell) for cell in first) and any(map(is_number, second)):
            raise PredvarError(f"{table.path}, line {first.name}: looks like a header; leave out --no-header")
        return
    names = table.cells.columns.tolist()
    steps = np.diff([float(name) for name in names if targets.PLAIN_NUMBER.fullmatch(name)])
    # Numbers that name columns are counts, years or wavelengths. A target such as y may have a class y.
    counting = len(steps) > 0 and (steps == 1).all()
    ascending = len(steps) == len(names) - 1 and (steps > 0).all()
    alike = (is_number(name) or column.eq(name).any() for name, column in table.cells.items())
    if not counting and not ascending and all(alike):
        raise PredvarError(f"{table.path}, line {table.header_line}: the header looks like an example; {NO_HEADER}")


def _header(table: Sheet) -> str:
    """What the header holds, as the end of a message."""
    names = table.cells.columns.tolist()
    if table.header_line is None:
        return f"without a header, a column is `last` or a number from 1 to {len(names)}"
    header = f"the columns on line {table.header_line} are {listing(names) or 'unnamed'}"
    if len(names) == 1:
        return f"{header}; {SEP}"
    if any(is_number(name) or column.eq(name).any() for name, column in table.cells.items()):
        return f"{header}; {NO_HEADER}"
    return header


def _select(table: Sheet, names: Sequence[str], repeats: bool = False) -> list[str]:
    """The columns of these names in any letter case, as the file spells them."""
    spellings: dict[str, list[str]] = {}
    for name in table.cells:
        spellings.setdefault(fold(name), []).append(name)
    if table.header_line is None:
        spellings["last"] = [table.cells.columns[-1]]
    for name in names:
        count = len(spellings.get(fold(name), ()))
        if not count:
            hint = suggestion(name, table.cells.columns.tolist())
            raise PredvarError(f"{table.path}: no column is named {quote(name)}{hint}; {_header(table)}")
        if count > 1 and not repeats:
            raise PredvarError(
                f"{table.path}, line {table.header_line}: {count} columns are named {quote(name)} "
                "(letter case does not count); rename or delete one"
            )
    return [spelling for name in names for spelling in spellings[fold(name)]]
