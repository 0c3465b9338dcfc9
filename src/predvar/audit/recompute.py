"""Do a run's OOD tables follow from its scores, and its verdicts from its evidence, by today's code?"""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

from predvar.audit.tables import CLAIMS, CONCLUSIONS
from predvar.errors import PredvarError
from predvar.pipeline.job import Job
from predvar.pipeline.plan import Plan
from predvar.settings import runs
from predvar.settings.members import TableSpec
from predvar.settings.present import ClaimsSpec
from predvar.stages import score_files
from predvar.stages.evidence import Evidence
from predvar.stages.task import Task
from predvar.store import records, upgrade
from predvar.store.folders import RunFolder
from predvar.store.hashing import Hashes
from predvar.store.records import Record

RTOL, ATOL = 1e-6, 1e-12


class Recomputed(NamedTuple):
    """`fault` says how a file differs from what it should be, if it does."""

    key: str
    fault: str | None


def recompute(folder: RunFolder) -> Iterator[Recomputed]:
    """Each table that has scores, and then the verdicts. Nothing is trained, and the run is left as it is."""
    recorded, jobs = records.RunRecords(folder).by_output, Plan(runs.stored(folder), folder, lambda job: True).jobs()
    for key, job in jobs.items():
        record = recorded.get(key)
        if record and (record.settings.get("scores") or (key == CLAIMS and upgrade.has_fingerprints(record))):
            try:
                yield Recomputed(key, next(_faults(folder, job, record), None))
            except PredvarError as error:
                yield Recomputed(key, str(error))


def _faults(folder: RunFolder, job: Job, record: Record) -> Iterator[str]:
    hashes, spec = Hashes(), job.spec
    for key, sha in (record.inputs | record.outputs).items():
        if hashes(folder.path(key)) != sha:
            yield f"{key} is missing, or has changed since {job.key} was made"
    if isinstance(spec, ClaimsSpec):
        spec = upgrade.claims_spec(spec, record)
    else:
        # The run may lack sets that its settings name.
        spec = TableSpec.model_validate(record.settings)
        yield from _formulas(folder, spec)
    with TemporaryDirectory(prefix="predvar-") as scratch:
        first, second = outputs = [Path(scratch, Path(key).name) for key in job.outputs]
        variant = import_module(job.variant) if job.variant else None
        task = Task(job.key, folder, list(record.inputs), outputs, (), variant, record, Path(scratch), np.inf)
        import_module(job.module).run(spec, task)
        stored, fresh = _cells(folder.path(job.key)), _cells(first)
        if job.key == CLAIMS:
            concluded, afresh = _cells(folder.path(CONCLUSIONS)), _cells(second)
            if not upgrade.concludes_by_training(record):
                stored = upgrade.claims(stored, folder).drop(columns="training")
                fresh, afresh = fresh.filter(stored.columns), afresh.filter(concluded.columns)
            yield from _differences(CLAIMS, stored.filter(fresh.columns), fresh)
            yield from _differences(CONCLUSIONS, concluded, afresh)
        else:
            yield from _differences(job.key, stored, fresh)
            yield from _differences(job.outputs[1], _estimates(folder.path(job.outputs[1])), _estimates(second))


def _formulas(folder: RunFolder, spec: TableSpec) -> Iterator[str]:
    """Score the few predictions that each file keeps."""
    for name, file in spec.scores.items():
        stored = score_files.ReplicateScores.load(folder.path(file))
        for width, sample in stored.sample.items():
            for column, score in score_files.of_members(sample, width, spec.ensembles[name].training).items():
                kept = stored.values["test"].get(column)
                if kept is None:
                    continue  # a rival that came later
                floor = 1e-12 * np.abs(kept).max()
                if not np.allclose(score.value, kept[: len(score.value)], rtol=score_files.PRECISION, atol=floor):
                    yield f"{file}: today's formula for {column.model} gives other scores from the same predictions"


def _cells(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def _estimates(path: Path) -> pd.DataFrame:
    evidence = Evidence.read(path)
    rows = [{"key": key, **dict(estimate)} for key, estimate in evidence.estimates.items()]
    return pd.DataFrame([*rows, *({"key": key, "includes": text} for key, text in evidence.includes.items())]).map(str)


def _differences(key: str, stored: pd.DataFrame, fresh: pd.DataFrame) -> Iterator[str]:
    if stored.shape != fresh.shape or not stored.columns.equals(fresh.columns):
        yield f"{key} has other rows or columns than today's code gives"
        return
    for column in stored:
        was, now = (pd.to_numeric(table[column], errors="coerce") for table in (stored, fresh))
        for row in np.flatnonzero((stored[column] != fresh[column]) & ~np.isclose(was, now, RTOL, ATOL)):
            yield f"`{column}` in row {row + 1} of {key} is {stored[column][row]}, but should be {fresh[column][row]}"
