"""Do two runs agree, number by number?"""

import math
import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from predvar.audit.tables import Damaged, RecordedTable, RunTables
from predvar.errors import PredvarError
from predvar.store.folders import RunFolder
from predvar.store.run import CLAIMS, CONCLUSIONS
from predvar.wording import some

ESTIMATES = ("value", "estimate", "low", "high")
INTERVAL_SHARE = 0.25
"""How far float32 training on another machine may move an estimate, over its interval: about one standard error."""


@dataclass
class Comparison:
    """`lacking` lists what only one run was asked for, or had the data for; that is no disagreement.

    `float32` names the ensembles that were trained in float32 on different machines. `rounded` counts their
    numbers that agree only within `INTERVAL_SHARE`, and `worst` is the largest share among those.
    """

    rtol: float
    atol: float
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
    for name, tolerance in (("rtol", rtol), ("atol", atol)):
        if not 0 <= tolerance < math.inf:
            raise PredvarError(f"--{name}: should be a finite number, and not below 0; it is {tolerance}")
    result, runs = Comparison(rtol, atol), (RunTables(a), RunTables(b))
    ours, theirs = (run.float32_training() for run in runs)
    result.float32 = sorted(name for name in ours.keys() & theirs.keys() if ours[name] != theirs[name])
    read: dict[str, list[RecordedTable]] = {}
    for key in sorted(runs[0].keys | runs[1].keys):
        read[key] = tables = []
        for run in runs:
            if key not in run.keys:
                result.lacking.append(f"{run.folder.name} lacks {key}")
                continue
            try:
                tables.append(run.read(key))
            except Damaged as error:
                result.differences.append(f"damaged: {error}")
        if len(tables) == 2 and key == CONCLUSIONS and tables[0].labels != tables[1].labels:
            result.lacking.append("only one run has a conclusion for each kind of training, so none is compared")
        elif len(tables) == 2:
            skipped_claims = _unlike_claims(read.get(CLAIMS, [])) if key == CONCLUSIONS else set()
            _compare_tables(result, tables[0], tables[1], skipped_claims)
    if not result.numbers and not result.differences:
        raise PredvarError(f"the runs {a.name!r} and {b.name!r} have no number in common")
    return result


def _unlike_claims(tables: list[RecordedTable]) -> set[str]:
    """The claims for which the two runs have other rows, and so may rightly come to other conclusions."""
    rows = [set(table.cells[["claim", "setting"]].itertuples(index=False, name=None)) for table in tables]
    return {claim for claim, _ in rows[0] ^ rows[1]} if len(rows) == 2 else set()


def _compare_tables(result: Comparison, a: RecordedTable, b: RecordedTable, skipped_claims: set[str]) -> None:
    """Two tables that were asked for in the same way must have the same rows and columns, as far as data allows."""
    key, alike = a.key, a.request == b.request
    for table, other in ((a, b), (b, a)):
        if absent := [column for column in other.cells if column not in table.cells]:
            found = result.differences if alike else result.lacking
            found.append(f"{table.run} lacks the column(s) {some(absent)} of {key}")
    labels = [column for column in a.labels if column in b.labels]
    if not labels or any(table.cells.duplicated(labels).any() for table in (a, b)):
        result.differences.append(f"{key}: the columns differ so much that the rows cannot be matched")
        return
    left, right = (table.cells.set_index(pd.MultiIndex.from_frame(table.cells[labels])) for table in (a, b))
    for table, mine, other in ((a, left, right), (b, right, left)):
        absent_rows = other[~other.index.isin(mine.index)]
        lost = ~table.had_no_data_for(absent_rows) & alike
        for rows, verb, found in (
            (absent_rows[lost], "has lost", result.differences),
            (absent_rows[~lost], "lacks", result.lacking),
        ):
            if len(rows):
                found.append(f"{table.run} {verb} {len(rows)} row(s) of {key}, such as {_row(rows, 0)}")
    left = left[left.index.isin(right.index)]
    if left.empty and key.startswith("tables/"):
        result.differences.append(f"{key}: the runs have no row in common")
    if skipped := skipped_claims.intersection(left.get("claim", ())):
        result.lacking.append(f"the conclusions on {some(sorted(skipped))} rest on other rows, and are not compared")
        left = left[~left["claim"].isin(skipped)]
    if left.empty:
        return
    right = right.loc[left.index]
    result.tables += 1
    allowance = _allowance(key, left, right, result.float32)
    for column in left.columns.intersection(right.columns).difference(labels, sort=False):
        _compare_column(result, key, left[column], right[column], allowance * (column in ESTIMATES))


def _allowance(key: str, left: pd.DataFrame, right: pd.DataFrame, float32: list[str]) -> np.ndarray:
    """The length of each row's interval if it is one of the `float32` ensembles', and else 0."""
    if not float32 or not {"low", "high"} <= set(left.columns) & set(right.columns):
        return np.zeros(len(left))
    if key == CLAIMS:
        names = list(left["experiment"] + "/" + left["ensemble"])
    else:
        experiment = re.sub(r"^tables/|\.csv$", "", key)
        names = [f"{experiment}/{ensemble}" for ensemble in left.get("ensemble", [""] * len(left))]
    allowed = {*float32, *(name.partition("/")[0] for name in float32)}
    return np.array([name in allowed for name in names]) * np.maximum(_lengths(left), _lengths(right))


def _lengths(table: pd.DataFrame) -> np.ndarray:
    """Of each row's interval. An unbounded one allows no difference."""
    return np.nan_to_num((table["high"].astype(float) - table["low"].astype(float)).to_numpy(), posinf=0)


def _compare_column(result: Comparison, key: str, x: pd.Series, y: pd.Series, allowance: np.ndarray) -> None:
    u, v = (pd.to_numeric(values, errors="coerce").to_numpy(float) for values in (x, y))
    with np.errstate(invalid="ignore"):
        gap = np.abs(u - v)
        close = np.isfinite(gap) & (gap <= result.atol + result.rtol * np.maximum(np.abs(u), np.abs(v)))
    near = ~close & (gap < INTERVAL_SHARE * allowance)
    result.numbers += int((~np.isnan(u)).sum())
    result.rounded += int(near.sum())
    result.worst = max([result.worst, *(gap[near] / allowance[near])])
    if len(bad := np.flatnonzero(~close & ~near & (x.to_numpy() != y.to_numpy()))):
        example = f"{_row(x, bad[0])}: {x.iloc[bad[0]]} against {y.iloc[bad[0]]}"
        result.differences.append(f"{key}: {len(bad)} value(s) of `{x.name}` differ, such as {example}")


def _row(table: pd.DataFrame | pd.Series, place: int) -> str:
    labels = table.index.to_frame().iloc[place].items()
    return "(" + ", ".join(f"{name}={label}" for name, label in labels) + ")"
