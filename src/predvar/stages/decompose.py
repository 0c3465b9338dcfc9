"""Reduce an experiment's members to its table, and to the evidence for its claims.

The experiment's own `table.tabulate(spec, task)` does the arithmetic.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from predvar.analysis.claims import AND, RANK_DEFICIENT, UNCONVERGED
from predvar.analysis.estimates import Estimate
from predvar.errors import PredvarError
from predvar.settings.members import TableSpec
from predvar.stages import evidence
from predvar.stages.evidence import Evidence, Finding, StoredEstimate
from predvar.stages.task import Task

Row = dict[str, Any]
DOUBTFUL = {"unconverged": UNCONVERGED, "rank_deficient": RANK_DEFICIENT}
"""The columns that count members for which a result may not hold."""


class Table(NamedTuple):
    """In each row, the columns before `value` say what it is. `evidence` is by `evidence_key`."""

    rows: list[Row]
    evidence: Mapping[str, Estimate | Finding] = {}


def _with_swept(row: Row, spec: TableSpec) -> Row:
    """A column for each swept setting comes after `ensemble`, unless the table has that column already."""
    if "ensemble" not in row:
        return row
    swept = spec.ensembles[row["ensemble"]].swept
    return {"ensemble": None} | {key: value for key, value in swept.items() if key not in row} | row


def run(spec: TableSpec, task: Task) -> None:
    rows, estimates = task.variant.tabulate(spec, task)
    table = pd.DataFrame([_with_swept(row, spec) for row in rows])
    for column, values in table.items():
        bad = values.isna() | values.isin([np.inf, -np.inf])
        if bad.any():
            raise PredvarError(f"`{column}` is not finite in the row {rows[int(bad.argmax())]}, so no table is written")
    findings = {key: StoredEstimate.of(estimate) for key, estimate in estimates.items()}
    for key, estimate in findings.items():
        if not np.isfinite(estimate.value):
            raise PredvarError(f"the statistic {key} is not finite, so no table is written")
    table.to_csv(task.outputs[0], index=False, float_format="%.10g", lineterminator="\n", compression=None)

    fingerprints = evidence.of_experiment(spec, task)
    Evidence(estimates=findings, includes=_doubts(rows, spec), fingerprints=fingerprints).write(task.outputs[1])


def _doubts(rows: list[Row], spec: TableSpec) -> dict[str, str]:
    """By ensemble: its kinds of doubtful members, if it has any."""
    first = next(iter(spec.ensembles))
    found = {(row.get("ensemble", first), column) for row in rows for column in DOUBTFUL if row.get(column)}
    return {
        name: AND.join(text for column, text in DOUBTFUL.items() if (name, column) in found)
        for name, _ in sorted(found)
    }
