"""The results of another run that `reuse` may take."""

import shutil
from contextlib import suppress
from dataclasses import replace

from predvar.pipeline.job import Job
from predvar.settings.members import TableSpec
from predvar.store import records
from predvar.store.folders import RunFolder, replacing
from predvar.store.hashing import Hashes
from predvar.store.records import Record

CHEAP_STAGES = ("plot", "claims", "report")


def offered(source: RunFolder, job: Job, hashes: Hashes) -> Record | None:
    """The record that a job would have if it took the source's result. `Status` says whether that answers the job.

    What can be computed again from scores or tables never is taken. Nor is a file that differs from its record.
    """
    if job.stage in CHEAP_STAGES or (isinstance(job.spec, TableSpec) and job.spec.scores):
        return None
    record = None
    with suppress(records.CorruptRecord):
        record = records.read(source.record(job.key))
    if record is None or record.format == 1 or list(record.outputs) != job.outputs:
        return None
    found = {key: hashes(source.path(key)) for key in job.outputs}
    if any(sha not in (None, record.outputs[key]) for key, sha in found.items()):
        return None
    absent = [key for key, sha in found.items() if sha is None]
    return replace(record, reused=records.Reused(source.name, absent), format=records.FORMAT)


def take(record: Record, folder: RunFolder) -> None:
    """Copy a result into the run. As in a job, the record comes last."""
    assert record.reused
    source = RunFolder(record.reused.run, folder.root)
    for key in record.outputs:
        if key in record.absent:
            folder.path(key).unlink(missing_ok=True)
            continue
        with replacing(folder.path(key)) as temporary:
            shutil.copyfile(source.path(key), temporary)
    records.write(folder.record(next(iter(record.outputs))), record)
