"""Publish a run: copy its small files and its records, and seal the copy."""

import platform
import shutil
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from predvar.audit.published import REPORT, is_kept
from predvar.audit.run import audit
from predvar.errors import PredvarError
from predvar.pipeline import runner
from predvar.pipeline.config import runs
from predvar.pipeline.job import Job, JobFile
from predvar.pipeline.plan import Plan
from predvar.pipeline.status import Status
from predvar.store import code, records
from predvar.store.folders import REFERENCE, SEAL, RunFolder
from predvar.store.hashing import Hashes
from predvar.wording import some


def publish(source: RunFolder, piece: bool = False) -> RunFolder:
    """Copy the small files of a run that is complete and current: `default` as `reference`, X as `reference-X`."""
    if source.is_published:
        raise PredvarError(f"the run {source.name!r} is a published one already")
    target = RunFolder(REFERENCE if source.name == "default" else f"{REFERENCE}-{source.name}", source.root)
    if target.results.exists() and not target.is_published:
        raise PredvarError(f"{target.results}: holds a run of your own, which publishing would replace")
    config, stays = runs.stored(source), f"so {target.name!r} stays as it is"
    plan = Plan(config, source, lambda job: True)
    jobs = {key: job for name in plan.experiments for key, job in plan.of_experiment(name).items()}
    finished = _finished(jobs, Status(source, Hashes(), config.reuse))
    unbuilt = [name for name in plan.experiments if not plan.of_experiment(name).keys() <= finished.keys()]
    if audit(source).mend or (unbuilt and not piece) or len(unbuilt) == len(plan.experiments):
        raise PredvarError(f"the run {source.name!r} is incomplete or out of date, {stays}")
    if lost := _lost(target, finished, piece):
        raise PredvarError(
            f"the run {source.name!r} lacks {some(lost)}, {stays}: build those too, with reuse={target.name}. "
            f"To withdraw them, first delete {target.results} and {target.figures}"
        )
    # The earlier publication goes only once the new one is whole.
    with TemporaryDirectory(prefix=".", dir=source.results.parent) as scratch:
        draft = RunFolder(target.name, Path(scratch))
        for job in finished.values():
            _copy(job, source, draft)
        claims, report = plan.summaries(unbuilt)
        linked = report.spec.model_copy(update={"run": target.name, "linked": True})
        for job in (claims, report.model_copy(update={"spec": linked})):
            runner.run(JobFile(run=target.name, job=job), root=draft.root)
        runs.store(config.model_copy(update={"run": target.name, "reuse": None}), draft)
        _seal(source, draft)
        for new, old in ((draft.results, target.results), (draft.figures, target.figures)):
            shutil.rmtree(old, ignore_errors=True)
            shutil.move(new, old)
    return target


def _finished(jobs: dict[str, Job], status: Status) -> dict[str, Job]:
    """The jobs that are current, and whose inputs are current too."""
    finished, missing = {}, set[str]()
    for key, job in jobs.items():
        if status.is_current(job) and missing.isdisjoint(job.inputs):
            finished[key] = job
        else:
            missing.update(job.outputs)
    return finished


def _lost(target: RunFolder, finished: Collection[str], piece: bool) -> list[str]:
    """What the earlier publication would lose: any experiment's table and, to a piece, any replicate's scores."""
    patterns = ["scores/*/[!.]*.npz", "tables/[!.]*.csv"] if piece else ["tables/[!.]*.csv"]
    published = [path for pattern in patterns for path in sorted(target.results.glob(pattern))]
    return [key for path in published if (key := path.relative_to(target.results).as_posix()) not in finished]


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
