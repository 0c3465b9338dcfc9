"""Publish a run: `python -m predvar.audit.publish [RUN]`. `make reference` ends with this."""

import argparse
import platform
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from predvar.audit.published import REPORT, is_kept
from predvar.audit.run import audit
from predvar.errors import PredvarError
from predvar.pipeline import runner
from predvar.pipeline.job import Handover, Job
from predvar.pipeline.plan import Plan
from predvar.pipeline.status import Status
from predvar.settings import runs
from predvar.store import code, records
from predvar.store.folders import REFERENCE, SEAL, RunFolder, existing_run
from predvar.store.hashing import Hashes


def publish(source: RunFolder) -> RunFolder:
    """Copy the small files of a run that is complete and current: `default` as `reference`, X as `reference-X`."""
    if source.is_published:
        raise PredvarError(f"the run {source.name!r} is a published one already")
    target = RunFolder(REFERENCE if source.name == "default" else f"{REFERENCE}-{source.name}", source.root)
    if target.results.exists() and not target.is_published:
        raise PredvarError(f"{target.results}: holds a run of your own, which publishing would replace")
    config = runs.stored(source)
    jobs = Plan(config, source, lambda job: True).jobs()
    if audit(source).mend or Status(source, Hashes(), config.reuse).out_of_date(jobs):
        raise PredvarError(f"the run {source.name!r} is incomplete or out of date, so {target.name!r} stays as it is")
    # The earlier publication goes only once the new one is whole.
    with TemporaryDirectory(prefix=".", dir=source.results.parent) as scratch:
        draft = RunFolder(target.name, Path(scratch))
        report = jobs.pop(REPORT)
        for job in jobs.values():
            _copy(job, source, draft)
        linked = report.spec.model_copy(update={"run": target.name, "linked": True})
        plan = Handover(run=target.name, scheduler=0, checkpoint_seconds=0, xla_flags="", jobs={}, resources={})
        runner.run(report.model_copy(update={"spec": linked}), plan, 1, draft.root)
        runs.store(config.model_copy(update={"run": target.name, "reuse": None}), draft)
        _seal(source, draft)
        for new, old in ((draft.results, target.results), (draft.figures, target.figures)):
            shutil.rmtree(old, ignore_errors=True)
            shutil.move(new, old)
    return target


def _copy(job: Job, source: RunFolder, draft: RunFolder) -> None:
    """A reused result's record becomes again what its own job wrote."""
    record = records.read(source.record(job.key))
    assert record
    records.write(draft.record(job.key), replace(record, reused=None))
    for key in (key for key in job.outputs if is_kept(key, record)):
        draft.path(key).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source.path(key), draft.path(key))


def _seal(source: RunFolder, draft: RunFolder) -> None:
    hashes = Hashes()
    seal = records.Record(
        stage="publish",
        outputs={SEAL: hashes(draft.config)},
        inputs={REPORT: hashes(draft.path(REPORT))},
        raw=None,
        settings={"run": source.name},
        code=code.digest([]),
        git=records.git_state(),
        python=platform.python_version(),
    )
    records.write(draft.record(SEAL), seal)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m predvar.audit.publish", description=publish.__doc__)
    parser.add_argument("run", nargs="?", default="default", metavar="RUN")
    try:
        print(f"Published as {publish(existing_run(parser.parse_args().run)).name!r}.")
    except PredvarError as error:
        sys.exit(f"predvar: {error}")
