"""Reading trained members, and writing a table with its evidence.

In every table the columns before `value` say what a row is.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from predvar.analysis.estimates import Estimate
from predvar.data import toy
from predvar.errors import PredvarError
from predvar.stages import arrays
from predvar.stages.problems import blocks, members
from predvar.stages.task import Task

EVIDENCE_FORMAT = 1
Row = dict[str, Any]


def trained(task: Task, ensemble: str, width: int) -> list[dict[str, Any]]:
    """What training kept of each member, for the kinds that predict as they train."""
    stored = [(block, arrays.load(task.input(block["file"]))) for block in blocks(task.settings, ensemble, width)]
    return [tree[str(member)] for block, tree in stored for member in members(block)]


def map_rows(task: Task, model: str, shares: np.ndarray) -> Iterator[Row]:
    """A variance at each point of the grid, from each member's share of it."""
    grid = toy.grid(task.settings["evaluate"]["grid"], task.settings["evaluate"]["extent"])
    values, errors = shares.mean(axis=0), shares.std(axis=0, ddof=1) / np.sqrt(len(shares))
    for (x1, x2), value, se in zip(grid.round(12) + 0.0, values, errors, strict=False):
        yield {"model": model, "x1": x1, "x2": x2, "value": value, "se": se}


def target_rows() -> Iterator[Row]:
    """The star's training points, with their targets as the value."""
    x, y = toy.training_set("star")
    for (x1, x2), target in zip(x.round(12) + 0.0, y[:, 0], strict=True):
        yield {"model": "target", "x1": x1, "x2": x2, "value": target, "se": 0.0}


def write(task: Task, rows: list[Row], evidence: Mapping[str, Estimate | tuple[Estimate, bool]]) -> None:
    """Evidence is an estimate, or an estimate and whether its error can be trusted."""
    table = pd.DataFrame(rows)
    for column, values in table.items():
        bad = values.isna() | values.isin([np.inf, -np.inf])
        if bad.any():
            raise PredvarError(f"`{column}` is not finite in the row {rows[int(bad.argmax())]}, so no table is written")
    table.to_csv(task.outputs[0], index=False, float_format="%.10g", lineterminator="\n", compression=None)
    entries = {}
    for key, entry in evidence.items():
        estimate, bounded = (entry, True) if isinstance(entry, Estimate) else entry
        if not np.isfinite(estimate.value):
            raise PredvarError(f"the statistic {key} is not finite, so no table is written")
        entries[key] = estimate._asdict() | ({} if bounded and np.isfinite(estimate.se) else {"se": None})
    document = {"format": EVIDENCE_FORMAT, "estimates": entries, "includes": _doubtful(task, rows)}
    task.outputs[1].write_text(json.dumps(document, indent=1) + "\n")


def _doubtful(task: Task, rows: list[Row]) -> dict[str, str]:
    """The ensembles with members that a verdict must not include in silence."""
    first = next(iter(task.settings["ensembles"]))
    kinds = {"unconverged": "unconverged members", "rank_deficient": "rank-deficient members"}
    return {row.get("ensemble", first): text for row in rows for column, text in kinds.items() if row.get(column)}
