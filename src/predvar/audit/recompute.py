"""Do a run's OOD tables follow from its scores, and its verdicts from its evidence, by today's code?"""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

from predvar.analysis import detectors
from predvar.errors import PredvarError
from predvar.experiments.kind import KINDS, Kind
from predvar.pipeline.config import runs
from predvar.pipeline.plan import Plan
from predvar.settings.members import ScoreSpec, TableSpec
from predvar.settings.present import ClaimsSpec
from predvar.stages.files import Inputs, Workspace
from predvar.store import packing, records, scores
from predvar.store.evidence import Evidence
from predvar.store.folders import RunFolder
from predvar.store.hashing import Hashes
from predvar.store.records import Record
from predvar.store.run import CLAIMS, CONCLUSIONS, StoredRun, read_cells

RTOL, ATOL = 1e-6, 1e-12
FIRST_NUMBERS = ("value", "estimate", "rows")
"""The columns before one of these say what a row is."""


class Recomputed(NamedTuple):
    """`fault` says how a file differs from what it should be, if it does.

    A file is `superseded` if a later build has replaced one of its inputs, and has not yet reached the file itself.
    """

    key: str
    fault: str | None = None
    superseded: bool = False


def kind_of(experiment: str) -> Kind:
    """The kind of an experiment such as `toy_gap` or `ood_sgd_mnist`."""
    return next(kind for kind in KINDS if f"{experiment}_".startswith(f"{kind.name}_"))


def recompute(folder: RunFolder) -> Iterator[Recomputed]:
    """Each table that has scores, and then the verdicts. Nothing is trained, and the run is left as it is."""
    recorded = records.RunRecords(folder).by_output
    keys = [key for key, record in recorded.items() if key.startswith("tables/") and record.settings.get("scores")]
    if CLAIMS in recorded and "fingerprints" not in recorded[CLAIMS].lacks:
        keys.append(CLAIMS)
    for key in keys:
        inputs = recorded[key].inputs.items()
        if any(name in recorded and recorded[name].outputs[name] != sha for name, sha in inputs):
            yield Recomputed(key, superseded=True)
            continue
        try:
            yield Recomputed(key, next(_faults(folder, key, recorded), None))
        except PredvarError as error:
            yield Recomputed(key, str(error))


def _faults(folder: RunFolder, key: str, recorded: dict[str, Record]) -> Iterator[str]:
    hashes, record, run = Hashes(), recorded[key], StoredRun(folder)
    for name, sha in (record.inputs | record.outputs).items():
        if hashes(folder.path(name)) != sha:
            yield f"{name} is missing, or has changed since {key} was made"
    spec: ClaimsSpec | TableSpec
    if key == CLAIMS:
        spec, variant = _claims(folder, record), None
    else:
        spec, variant = (
            TableSpec.model_validate(record.settings),
            import_module(kind_of(Path(key).stem).module("table")),
        )
        for file in spec.scores.values():
            yield from _formulas(folder, file, recorded.get(file))
    # Today's code may give more rows and columns than an earlier release did.
    is_older, (_, second_key) = record.format < records.FORMAT, record.outputs
    with TemporaryDirectory(prefix="predvar-") as scratch:
        first, second = outputs = [Path(scratch, Path(name).name) for name in record.outputs]
        inputs = Inputs({name: folder.path(name) for name in record.inputs})
        stage = import_module(f"predvar.stages.{record.stage}")
        stage.run(spec, inputs, outputs, Workspace(key, folder, record, variant, Path(scratch)))
        stored = run.cells(key)
        if "conclusion_by_training" in record.lacks:
            stored = stored.drop(columns="training", errors="ignore")
        yield from _differences(key, stored, read_cells(first), is_older)
        if key == CLAIMS:
            yield from _differences(CONCLUSIONS, run.cells(CONCLUSIONS), read_cells(second), is_older)
        else:
            yield from _differences(second_key, _estimates(folder.path(second_key)), _estimates(second), is_older)


def _claims(folder: RunFolder, record: Record) -> ClaimsSpec:
    """Today's claims, on the rows that this record tested, and concluded as its release did."""
    today = next(Plan(runs.stored(folder), folder, lambda job: False).summaries()).spec
    assert isinstance(today, ClaimsSpec)
    if record.format == records.FORMAT:
        # The stored settings may be those of a later build, with other rows.
        spec, claims = ClaimsSpec.model_validate(record.settings), {claim.name: claim for claim in today.claims}
        return spec.model_copy(update={"claims": [claims.get(claim.name, claim) for claim in spec.claims]})
    tested = {(row["experiment"], row["key"]) for row in record.settings["rows"]}
    rows = [row for row in today.rows if (row.experiment, row.key) in tested]
    if "conclusion_by_training" in record.lacks:
        rows = [row.model_copy(update={"training": ""}) for row in rows]
    return today.model_copy(update={"rows": rows})


def _formulas(folder: RunFolder, file: str, record: Record | None) -> Iterator[str]:
    """Score the few predictions that a file keeps."""
    if record is None:
        yield f"{file} has no record"
        return
    spec, stored = ScoreSpec.model_validate(record.settings), scores.load(folder.path(file))
    on_test = stored.scores["score"].values[:, stored.scores["set"].values == "test"]
    kept = dict(zip(detectors.detectors_of(stored.scores), on_test, strict=True))
    baselines = [detector.model for detector in kept if detector.role == detectors.BASELINE]
    for sample in stored.sample:
        for detector, score in detectors.of_members(sample, spec.ensemble.training.trainer, baselines).items():
            values, floor = kept[detector][: len(score.value)], 1e-12 * np.abs(kept[detector]).max()
            if not np.allclose(score.value, values, rtol=packing.PRECISION, atol=floor):
                yield f"{file}: today's formula for {detector.model} gives other scores from the same predictions"


def _estimates(path: Path) -> pd.DataFrame:
    evidence = Evidence.read(path)
    rows = [{"key": key, **dict(estimate)} for key, estimate in evidence.estimates.items()]
    rows += [{"key": key, "includes": text} for key, text in evidence.includes.items()]
    columns = ["key", "value", "se", "dof", "floor", "detection", "cautions", "includes"]
    return pd.DataFrame([{name: str(row.get(name)) for name in columns} for row in rows], columns=columns)


def _differences(key: str, stored: pd.DataFrame, fresh: pd.DataFrame, may_have_grown: bool) -> Iterator[str]:
    """Rows are matched by their labels."""
    columns = list(stored)
    labels = columns[: min(columns.index(name) for name in FIRST_NUMBERS if name in columns)]
    if not set(columns) <= set(fresh) or not (may_have_grown or stored.shape == fresh.shape):
        yield f"{key} has other rows or columns than today's code gives"
        return
    matched = stored[labels].merge(fresh, how="left", on=labels)
    if len(matched) != len(stored) or matched.isna().any(axis=None):
        yield f"{key} has other rows or columns than today's code gives"
        return
    for column in columns:
        was, now = (pd.to_numeric(table[column], errors="coerce") for table in (stored, matched))
        for row in np.flatnonzero((stored[column] != matched[column]) & ~np.isclose(was, now, RTOL, ATOL)):
            yield f"`{column}` in row {row + 1} of {key} is {stored[column][row]}, but should be {matched[column][row]}"
