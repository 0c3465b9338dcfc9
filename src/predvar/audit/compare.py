"""Do two runs agree, number by number?"""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from predvar.errors import PredvarError
from predvar.store import lineage
from predvar.store.folders import RunFolder
from predvar.store.records import Record
from predvar.wording import flatten

ESTIMATES = ("value", "estimate", "low", "high")
INTERVAL_SHARE = 0.25
"""How far float32 training on another machine may move an estimate, over its interval: about one standard error."""


@dataclass
class Comparison:
    """`lacking` lists what only one run has; that is no disagreement.

    `float32` names the experiments that were trained in float32 on different machines. `rounded` counts their
    numbers that agree only within `INTERVAL_SHARE`, and `worst` is the largest share among those.
    """

    numbers: int = 0
    tables: int = 0
    float32: list[str] = field(default_factory=list)
    rounded: int = 0
    worst: float = 0.0
    differences: list[str] = field(default_factory=list)
    lacking: list[str] = field(default_factory=list)


def compare(a: RunFolder, b: RunFolder, rtol: float, atol: float) -> Comparison:
    """Numbers agree if |a - b| <= atol + rtol max(|a|, |b|); text must be equal.

    Float32 training amplifies rounding, so its results on two machines may differ by a share of their interval.
    """
    result, tables_a, tables_b = Comparison(), _tables(a), _tables(b)
    result.float32 = sorted(
        Path(key).stem for key in tables_a & tables_b - {"claims.csv"} if _float32_on_different_machines(a, b, key)
    )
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
        left, right = left.loc[rows], right.loc[rows]
        allowance = np.zeros(len(rows))
        if result.float32 and {"low", "high"} <= set(left.columns) and _intact(a, key) and _intact(b, key):
            allowance = np.isin(_experiments(key, left), result.float32) * np.maximum(_lengths(left), _lengths(right))
        for column in left.columns:
            _compare_column(
                result,
                key,
                left[column],
                right[column],
                allowance if column in ESTIMATES else 0 * allowance,
                rtol,
                atol,
            )
    if not result.numbers and not result.differences:
        raise PredvarError(f"the runs {a.name!r} and {b.name!r} have no number in common")
    return result


def _compare_column(
    result: Comparison, key: str, x: pd.Series, y: pd.Series, allowance: np.ndarray, rtol: float, atol: float
) -> None:
    u, v = (pd.to_numeric(values, errors="coerce").to_numpy(float) for values in (x, y))
    with np.errstate(invalid="ignore"):
        gap = np.abs(u - v)
        close = np.isfinite(gap) & (gap <= atol + rtol * np.maximum(np.abs(u), np.abs(v)))
    near = ~close & (gap < INTERVAL_SHARE * allowance)
    result.numbers += int((~np.isnan(u)).sum())
    result.rounded += int(near.sum())
    result.worst = max([result.worst, *(gap[near] / allowance[near])])
    if len(bad := np.flatnonzero(~close & ~near & (x != y).to_numpy())):
        example = f"{_row(x, x.index[bad[0]])}: {x.iloc[bad[0]]} against {y.iloc[bad[0]]}"
        result.differences.append(f"{key}: {len(bad)} value(s) of `{x.name}` differ, such as {example}")


def _experiments(key: str, table: pd.DataFrame) -> list[str]:
    """The experiment of each row. A claim's setting starts with its name."""
    if key != "claims.csv":
        return [Path(key).stem] * len(table)
    return [re.split("[/:]", setting)[0] for setting in table.index.get_level_values("setting")]


def _intact(folder: RunFolder, key: str) -> bool:
    try:
        return bool(lineage.matching_record(folder, key))
    except PredvarError:
        return False


def _float32_on_different_machines(a: RunFolder, b: RunFolder, key: str) -> bool:
    """Whether both runs trained a table's members in float32, with other hardware, threads or packages."""

    def machines(folder: RunFolder) -> set[str]:
        return {
            repr([ran.device, ran.processor, ran.threads, step.xla_flags, step.code.packages])
            for step in lineage.ancestry(folder, lineage.matching_record(folder, key))
            if (ran := step.execution) and _trains_in_float32(step)
        }

    try:
        ours, theirs = machines(a), machines(b)
    except PredvarError:
        return False
    return bool(ours and theirs) and ours != theirs


def _trains_in_float32(record: Record) -> bool:
    """The keys are matched by their ends, since formats differ in what stands above them."""
    settings = flatten(record.settings) if record.stage == "train" else {}
    precisions = [value for key, value in settings.items() if key.endswith(".precision")]
    return "float32" in precisions or (not precisions and any(key.endswith("sgd.epochs") for key in settings))


def _lengths(table: pd.DataFrame) -> np.ndarray:
    """Of each row's interval. An unbounded one allows no difference."""
    return np.nan_to_num((table["high"].astype(float) - table["low"].astype(float)).to_numpy(), posinf=0)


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


def _row(table: pd.DataFrame | pd.Series, labels: tuple[str, ...]) -> str:
    return "(" + ", ".join(f"{name}={label}" for name, label in zip(table.index.names, labels, strict=True)) + ")"
