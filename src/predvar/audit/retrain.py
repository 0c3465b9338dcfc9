"""Train and evaluate single members of a run again with today's code, in a scratch folder."""

import shutil
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from predvar.pipeline.job import Job
from predvar.settings.members import Block, PredictSpec, ScoreSpec, TrainSpec
from predvar.stages import evidence
from predvar.stages.results import ByModel
from predvar.stages.score import on_sets
from predvar.stages.task import Task
from predvar.store import arrays, raw
from predvar.store.folders import RunFolder
from predvar.store.records import Record


class RecordedMember(NamedTuple):
    """`train` is the job of its block, if it is trained. `predict` evaluates it, unless training does."""

    ensemble: str
    number: int
    train: Job | None
    predict: Job | None
    record: Record
    """That of the first of the two."""


class Retrainer:
    """Reads the run in `folder`, whose plan has these `jobs`, and writes only under `scratch`."""

    def __init__(self, folder: RunFolder, jobs: Mapping[str, Job], scratch: Path) -> None:
        self.folder, self.jobs, self.scratch = folder, jobs, RunFolder(folder.name, scratch)

    def predictions(self, member: RecordedMember, sets: list[str]) -> dict[str, ByModel]:
        """Of each of its models, at the fingerprinted points of `test` and of any OOD sets."""
        blocks = [self._train(member.train, member.number, member.record)] if member.train else []
        if member.predict is None:
            assert member.train and isinstance(member.train.spec, TrainSpec) and member.train.spec.evaluate
            found = arrays.load(self.scratch.path(blocks[0].file), f"{member.number}/predictions")
            return {"test": evidence.fingerprinted(found, member.train.spec.evaluate)}
        if isinstance(asked := member.predict.spec, ScoreSpec):
            ensemble, points = asked.ensemble, {key: asked.sets[key] for key in sets}
        else:
            assert isinstance(asked, PredictSpec)
            ensemble, points = asked.ensembles[member.ensemble], {"test": asked.evaluate}
        widths = [block.width for block in blocks] or ensemble.widths
        ensemble = ensemble.model_copy(update={"widths": widths, "members": member.number + 1, "blocks": blocks})
        inputs = [each.file for each in (ensemble.data, *points.values(), *blocks) if hasattr(each, "file")]
        task, found = self._task(member.predict.model_copy(update={"inputs": inputs}), member.record), {}
        for key, tree in on_sets(ensemble, points, task):
            members = evidence.fingerprinted(evidence.predicted(tree, widths[0]), points[key])
            # A trainer may give the members before this one too.
            found[key] = {model: rows[-1] for model, rows in members.items()}
        return found

    def _train(self, job: Job, number: int, record: Record) -> Block:
        """One member of a job's block."""
        assert isinstance(job.spec, TrainSpec)
        block = Block(
            file=f"{Path(job.key).parent.as_posix()}/member-{number}.npz",
            width=job.spec.width,
            members=(number, number),
        )
        spec = job.spec.model_copy(update={"members": block.members})
        self._run(job.model_copy(update={"outputs": [block.file], "spec": spec}), record)
        return block

    def _run(self, job: Job, record: Record) -> None:
        import_module(job.module).run(job.spec, self._task(job, record))

    def _task(self, job: Job, record: Record) -> Task:
        """With the sets that it reads made ready."""
        for key in job.inputs:
            if not self.scratch.path(key).exists():
                self._prepare(self.jobs[key], record)
        output = self.scratch.path(job.key)
        output.parent.mkdir(parents=True, exist_ok=True)
        source = raw.locate(job.raw_data) if job.raw_data else None
        return Task(
            key=job.key,
            folder=self.scratch,
            inputs=job.inputs,
            outputs=[output],
            raw=source.files if source else (),
            variant=import_module(job.variant) if job.variant else None,
            record=record,
            checkpoints=output.with_suffix(".checkpoints"),
            checkpoint_seconds=float("inf"),
        )

    def _prepare(self, job: Job, record: Record) -> None:
        """From the raw data where that is here, so that today's code prepares the set too."""
        assert job.raw_data
        if raw.locate(job.raw_data):
            self._run(job, record)
        else:
            self.scratch.path(job.key).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.folder.path(job.key), self.scratch.path(job.key))
