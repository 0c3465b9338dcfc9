"""Do two runs agree, number by number?"""

import math
import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from predvar.audit.rounding import loss_gaps
from predvar.audit.tables import Damaged, RecordedTable, RunTables, SensitiveTraining
from predvar.errors import PredvarError
from predvar.store.folders import RunFolder
from predvar.store.run import CLAIMS, CONCLUSIONS
from predvar.wording import some

FIRST_LOSSES = 5
"""Those up to step 8, where no training has yet amplified rounding."""
WIDTH_OVER_SE = 3.92
"""Of a 95 % interval."""


@dataclass
class Comparison:
    """`lacking` lists what only one run was asked for, or had the data for; that is no disagreement.

    `may_drift` names the ensembles that the runs trained in steps, or on features, with different arithmetic, and
    `unchecked` those of them for which no first losses could be compared. `drifted` counts their rows that agree only
    within their intervals, and `moved` lists the verdicts and outcomes that differ in those rows.
    """

    rtol: float
    atol: float
    numbers: int = 0
    tables: int = 0
    may_drift: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    drifted: int = 0
    drifted_claims: set[str] = field(default_factory=set)
    moved: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    lacking: list[str] = field(default_factory=list)


def compare(a: RunFolder, b: RunFolder, rtol: float, atol: float) -> Comparison:
    """Numbers agree if |a - b| <= atol + rtol max(|a|, |b|); text must be equal.

    Training may amplify rounding. If two machines took the same first steps, their intervals need only overlap.
    """
    for name, tolerance in (("rtol", rtol), ("atol", atol)):
        if not 0 <= tolerance < math.inf:
            raise PredvarError(f"--{name}: should be a finite number, and not below 0; it is {tolerance}")
    result, runs = Comparison(rtol, atol), (RunTables(a), RunTables(b))
    _compare_first_steps(result, *(run.sensitive_training() for run in runs))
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
            skipped_claims = (
                _unlike_claims(read.get(CLAIMS, [])) | result.drifted_claims if key == CONCLUSIONS else set()
            )
            _compare_tables(result, tables[0], tables[1], skipped_claims)
    if not result.numbers and not result.differences:
        raise PredvarError(f"the runs {a.name!r} and {b.name!r} have no number in common")
    return result


def _compare_first_steps(
    result: Comparison, ours: dict[str, SensitiveTraining], theirs: dict[str, SensitiveTraining]
) -> None:
    """Decide which ensembles may drift. One whose first losses differ was trained in another way, and may not."""
    for name in sorted(name for name in ours.keys() & theirs.keys() if ours[name].machines != theirs[name].machines):
        a, b = ours[name], theirs[name]
        gaps = {
            member: loss_gaps({model: losses[model] for model in common}, b.losses[member])[:FIRST_LOSSES].max()
            for member, losses in a.losses.items()
            if (common := losses.keys() & b.losses.get(member, {}).keys())
        }
        if unlike := [member for member, gap in gaps.items() if gap > max(a.tolerance, b.tolerance)]:
            result.differences.append(f"{name}: the first steps of training differ, as in {unlike[0]}")
            continue
        result.may_drift.append(name)
        if not gaps:
            result.unchecked.append(name)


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
        result.lacking.append(
            f"the conclusions on {some(sorted(skipped))} rest on other rows, or on drifted ones, and are not compared"
        )
        left = left[~left["claim"].isin(skipped)]
    if left.empty:
        return
    right = right.loc[left.index]
    result.tables += 1
    drifted = _drifted(result, key, left, right)
    result.drifted += int(drifted.sum())
    if key == CLAIMS:
        result.drifted_claims |= set(left["claim"][drifted])
    for column in left.columns.intersection(right.columns).difference(labels, sort=False):
        x, y = left[column], right[column]
        result.numbers += int(pd.to_numeric(x, errors="coerce").notna().sum())
        unequal = ~_close(result, x, y)
        if len(bad := np.flatnonzero(unequal & ~drifted)):
            result.differences.append(f"{key}: {len(bad)} value(s) of `{column}` differ, such as {_both(x, y, bad[0])}")
        if column in ("verdict", "outcome"):
            result.moved += [f"{key}: {_both(x, y, int(row))}" for row in np.flatnonzero(unequal & drifted)]


def _drifted(result: Comparison, key: str, left: pd.DataFrame, right: pd.DataFrame) -> np.ndarray:
    """The rows of ensembles that may drift, whose estimates differ, but by less than their intervals allow."""
    estimate = "estimate" if key == CLAIMS else "value"
    if not result.may_drift or estimate not in left or estimate not in right:
        return np.zeros(len(left), bool)
    if key == CLAIMS:
        names = list(left["experiment"] + "/" + left["ensemble"])
    else:
        experiment = re.sub(r"^tables/|\.csv$", "", key)
        names = (
            [f"{experiment}/{name}" for name in left["ensemble"]] if "ensemble" in left else [experiment] * len(left)
        )
    may_drift = np.isin(names, [*result.may_drift, *(name.partition("/")[0] for name in result.may_drift)])
    # An accuracy or an AUROC may stay as it is while the ends of its interval move.
    columns = [column for column in (estimate, "low", "high", "se") if column in left and column in right]
    has_moved = ~np.all([_close(result, left[column], right[column]) for column in columns], axis=0)
    gap = np.abs(_numbers(left[estimate]) - _numbers(right[estimate]))
    return may_drift & has_moved & (gap <= (_widths(left) + _widths(right)) / 2)


def _widths(table: pd.DataFrame) -> np.ndarray:
    """Of each row's 95 % interval. A row without a bounded one allows no difference."""
    if "low" in table and "high" in table:
        return np.nan_to_num(_numbers(table["high"]) - _numbers(table["low"]), posinf=0)
    return WIDTH_OVER_SE * np.nan_to_num(_numbers(table["se"]), posinf=0) if "se" in table else np.zeros(len(table))


def _numbers(cells: pd.Series) -> np.ndarray:
    return pd.to_numeric(cells, errors="coerce").to_numpy(float)


def _close(result: Comparison, x: pd.Series, y: pd.Series) -> np.ndarray:
    u, v = _numbers(x), _numbers(y)
    with np.errstate(invalid="ignore"):
        gap = np.abs(u - v)
        close = np.isfinite(gap) & (gap <= result.atol + result.rtol * np.maximum(np.abs(u), np.abs(v)))
    return close | (x.to_numpy() == y.to_numpy())


def _both(x: pd.Series, y: pd.Series, place: int) -> str:
    return f"{_row(x, place)}: {x.iloc[place]} against {y.iloc[place]}"


def _row(table: pd.DataFrame | pd.Series, place: int) -> str:
    labels = table.index.to_frame().iloc[place].items()
    return "(" + ", ".join(f"{name}={label}" for name, label in labels) + ")"
