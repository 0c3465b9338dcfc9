"""Do two runs agree, number by number?"""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from predvar.errors import PredvarError
from predvar.folders import RunFolder


@dataclass
class Comparison:
    """`lacking` lists what only one run has; that is no disagreement."""

    numbers: int = 0
    tables: int = 0
    differences: list[str] = field(default_factory=list)
    lacking: list[str] = field(default_factory=list)


def compare(a: RunFolder, b: RunFolder, rtol: float, atol: float) -> Comparison:
    """Numbers agree if |a - b| <= atol + rtol max(|a|, |b|); text must be equal."""
    result, tables_a, tables_b = Comparison(), _tables(a), _tables(b)
    for key in sorted(tables_a | tables_b):
        if key not in tables_a & tables_b:
            result.lacking.append(f"{(b if key in tables_a else a).name} lacks {key}")
            continue
        left, right = _read(a.path(key)), _read(b.path(key))
        if list(left.columns) != list(right.columns) or left.index.names != right.index.names:
            result.differences.append(f"{key}: the columns differ")
            continue
        result.tables += 1
        for run, mine, other in ((a, left, right), (b, right, left)):
            if len(absent := other.index.difference(mine.index, sort=False)):
                result.lacking.append(
                    f"{run.name} lacks {len(absent)} row(s) of {key}, such as {_row(other, absent[0])}"
                )
        rows = left.index.intersection(right.index, sort=False)
        for column in left.columns:
            x, y = left.loc[rows, column], right.loc[rows, column]
            u, v = (pd.to_numeric(values, errors="coerce").to_numpy(float) for values in (x, y))
            with np.errstate(invalid="ignore"):
                close = np.isfinite(u - v) & (np.abs(u - v) <= atol + rtol * np.maximum(np.abs(u), np.abs(v)))
            result.numbers += int((~np.isnan(u)).sum())
            if len(bad := np.flatnonzero(~close & (x != y).to_numpy())):
                example = f"{_row(left, rows[bad[0]])}: {x.iloc[bad[0]]} against {y.iloc[bad[0]]}"
                result.differences.append(f"{key}: {len(bad)} value(s) of `{column}` differ, such as {example}")
    if not result.numbers and not result.differences:
        raise PredvarError(f"the runs {a.name!r} and {b.name!r} have no number in common")
    return result


def _tables(folder: RunFolder) -> set[str]:
    if not folder.results.is_dir():
        raise PredvarError(f"{folder.results}: there is no such run in this folder")
    paths = [*folder.results.glob("tables/*.csv"), *folder.results.glob("claims.csv")]
    return {path.relative_to(folder.results).as_posix() for path in paths}


def _read(path: Path) -> pd.DataFrame:
    """A table as text. The columns before `value`, or `estimate`, say what each row is."""
    try:
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        columns = list(table.columns)
        if "verdict" in columns:
            table = table[table["verdict"] != "not run"]
        table = table.set_index(columns[: columns.index("estimate" if "estimate" in columns else "value")])
    except ValueError as error:
        raise PredvarError(f"{path}: is not a table that predvar wrote: {error}") from error
    if not table.index.is_unique:
        raise PredvarError(f"{path}: is not a table that predvar wrote: a row appears twice")
    return table


def _row(table: pd.DataFrame, labels: tuple[str, ...]) -> str:
    return "(" + ", ".join(f"{name}={label}" for name, label in zip(table.index.names, labels, strict=True)) + ")"
