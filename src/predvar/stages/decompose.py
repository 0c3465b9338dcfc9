"""Reduce an experiment's members to its table, and to the evidence for its claims.

The experiment's own `tabulate(spec, results)` does the arithmetic.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from predvar.analysis.claims import AND, RANK_DEFICIENT, UNCONVERGED
from predvar.analysis.estimates import Estimate
from predvar.analysis.predictions import by_name
from predvar.errors import PredvarError
from predvar.settings.members import TableSpec
from predvar.stages.files import Inputs, Workspace
from predvar.store import predictions, scores
from predvar.store.evidence import Evidence, Finding, StoredEstimate
from predvar.store.fingerprints import Fingerprints, fingerprinted

Row = dict[str, Any]
DOUBTFUL = {"unconverged": UNCONVERGED, "rank_deficient": RANK_DEFICIENT}
"""The columns that count members for which a result may not hold."""


class Table(NamedTuple):
    """In each row, the columns before `value` say what it is. `evidence` is by `evidence_key`."""

    rows: list[Row]
    evidence: Mapping[str, Estimate | Finding] = {}


class Results:
    """What a table is made from. `results[name]` reads one ensemble's files.

    In an OOD experiment it gives the scores of each replicate, and in any other the predictions at each width.
    """

    def __init__(self, spec: TableSpec, inputs: Inputs) -> None:
        self.spec, self.inputs = spec, inputs

    def __getitem__(self, name: str) -> list[xr.Dataset]:
        spec, inputs, group = self.spec, self.inputs, self.spec.groups[name]
        if spec.scores:
            return [
                scores.of_replicate([inputs[spec.scores[part]] for part in parts], group).assign_coords(
                    replicate=number
                )
                for number, parts in enumerate(group.replicates)
            ]
        ensemble = spec.ensembles[name]
        if spec.predictions:
            return predictions.load(inputs[spec.predictions["test"]], f"ensembles/{name}", ensemble.widths)
        return [
            predictions.of_blocks([inputs[block.file] for block in ensemble.blocks_at(width)], width)
            for width in ensemble.widths
        ]

    def fingerprints(self) -> Iterator[Fingerprints]:
        for name in self.spec.ensembles:
            if self.spec.scores:
                stored = scores.load(self.inputs[self.spec.scores[name]]).fingerprints
                yield from (prints.model_copy(update={"ensemble": name}) for prints in stored)
                continue
            for members in self[name]:
                yield Fingerprints.of(name, int(members["width"]), fingerprinted(by_name(members), self.spec.evaluate))


def _with_swept(row: Row, spec: TableSpec) -> Row:
    """A column for each swept setting comes after `ensemble`, unless the table has that column already."""
    if "ensemble" not in row:
        return row
    swept = spec.first_part(row["ensemble"]).swept
    return {"ensemble": None} | {key: value for key, value in swept.items() if key not in row} | row


def run(spec: TableSpec, inputs: Inputs, outputs: Sequence[Path], workspace: Workspace) -> None:
    results = Results(spec, inputs)
    rows, estimates = workspace.variant.tabulate(spec, results)
    table = pd.DataFrame([_with_swept(row, spec) for row in rows])
    for column, values in table.items():
        bad = values.isna() | values.isin([np.inf, -np.inf])
        if bad.any():
            raise PredvarError(f"`{column}` is not finite in the row {rows[int(bad.argmax())]}, so no table is written")
    findings = {key: StoredEstimate.of(estimate) for key, estimate in estimates.items()}
    for key, estimate in findings.items():
        if not np.isfinite(estimate.value):
            raise PredvarError(f"the statistic {key} is not finite, so no table is written")
    table.to_csv(outputs[0], index=False, float_format="%.10g", lineterminator="\n", compression=None)
    fingerprints = list(results.fingerprints())
    Evidence(estimates=findings, includes=_doubts(rows, spec), fingerprints=fingerprints).write(outputs[1])


def _doubts(rows: list[Row], spec: TableSpec) -> dict[str, str]:
    """By ensemble: its kinds of doubtful members, if it has any."""
    first = next(iter(spec.groups))
    doubtful = {(row.get("ensemble", first), column) for row in rows for column in DOUBTFUL if row.get(column)}
    return {
        name: AND.join(text for column, text in DOUBTFUL.items() if (name, column) in doubtful)
        for name, _ in sorted(doubtful)
    }
