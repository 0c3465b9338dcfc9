"""Reduce an experiment's members to its table, and to the evidence for its claims.

The experiment's own `table.tabulate(spec, task)` does the arithmetic.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from predvar.analysis.estimates import Estimate
from predvar.errors import PredvarError
from predvar.settings.members import TableSpec
from predvar.stages import evidence
from predvar.stages.evidence import Evidence, StoredEstimate
from predvar.stages.task import Task

Row = dict[str, Any]
DOUBTFUL = {"unconverged": "unconverged members", "rank_deficient": "rank-deficient members"}
"""The columns that count members for which a result may not hold."""


class Table(NamedTuple):
    """In each row, the columns before `value` say what it is. `evidence` is by `evidence_key`."""

    rows: list[Row]
    evidence: Mapping[str, Estimate] = {}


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
    for key, estimate in estimates.items():
        if not np.isfinite(estimate.value):
            raise PredvarError(f"the statistic {key} is not finite, so no table is written")
    table.to_csv(task.outputs[0], index=False, float_format="%.10g", lineterminator="\n", compression=None)

    first = next(iter(spec.ensembles))
    includes = {row.get("ensemble", first): text for row in rows for name, text in DOUBTFUL.items() if row.get(name)}
    findings = {key: StoredEstimate.of(estimate) for key, estimate in estimates.items()}
    Evidence(estimates=findings, includes=includes, fingerprints=evidence.of_experiment(spec, task)).write(
        task.outputs[1]
    )
