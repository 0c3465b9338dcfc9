"""Publish the default run as the reference run: `make reference` ends with this."""

import shutil
import sys

from predvar.audit.run import audit
from predvar.pipeline.plan import Plan
from predvar.pipeline.status import Status, published
from predvar.settings import runs
from predvar.store.folders import REFERENCE, RunFolder
from predvar.store.hashing import Hashes


def publish(source: RunFolder, target: RunFolder) -> None:
    """Copy the tables, claims, records and PNGs of a run that is complete and passes its audit."""
    config = runs.stored(source)
    jobs = Plan(config, source, lambda job: True).jobs()
    if audit(source).mend or Status(source, Hashes()).out_of_date(jobs):
        sys.exit(f"The run {source.name!r} is incomplete or out of date, so the reference run stays as it is.")
    for folder in (target.results, target.figures):
        shutil.rmtree(folder, ignore_errors=True)
    copies = [(source.record(key), target.record(key)) for key in jobs]
    copies += [(source.path(key), target.path(key)) for job in jobs.values() for key in job.outputs if published(key)]
    for old, new in copies:
        new.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(old, new)
    runs.store(config.model_copy(update={"run": target.name}), target)


if __name__ == "__main__":
    publish(RunFolder("default"), RunFolder(REFERENCE))
