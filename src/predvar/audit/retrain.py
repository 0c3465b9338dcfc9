"""Train and evaluate single members of a run again with today's code, in a scratch folder."""

import shutil
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from predvar.pipeline.job import Job
from predvar.settings.data import SetPoints
from predvar.settings.members import Block, PredictSpec, ScoreSpec, TrainSpec
from predvar.stages import evidence
from predvar.stages.results import ByModel
from predvar.stages.task import Task
from predvar.store import arrays, raw
from predvar.store.folders import RunFolder
from predvar.store.records import Record


class RecordedMember(NamedTuple):
    """`train` is the job of its block and `record` that job's. `predict` evaluates it, unless training does."""

    ensemble: str
    number: int
    train: Job
    predict: Job | None
    record: Record


class Retrainer:
    """Reads the run in `folder`, whose plan has these `jobs`, and writes only under `scratch`."""

    def __init__(self, folder: RunFolder, jobs: Mapping[str, Job], scratch: Path) -> None:
        self.folder, self.jobs, self.scratch = folder, jobs, RunFolder(folder.name, scratch)

    def predictions(self, member: RecordedMember, sets: list[str]) -> dict[str, ByModel]:
        """Of each of its models, on `test` and any OOD sets."""
        spec, bounds = member.train.spec, (member.number, member.number)
        assert isinstance(spec, TrainSpec)
        file = f"{Path(member.train.key).parent.as_posix()}/member-{member.number}.npz"
        alone = member.train.model_copy(update={"outputs": [file], "spec": spec.model_copy(update={"members": bounds})})
        self._run(alone, member.record)
        if member.predict is None:
            return {"test": arrays.load(self.scratch.path(file), f"{member.number}/predictions")}
        asked, block = member.predict.spec, Block(file=file, width=spec.width, members=bounds)
        if isinstance(asked, ScoreSpec):
            ensemble, points = asked.ensemble, {key: asked.sets[key] for key in sets}
        else:
            assert isinstance(asked, PredictSpec)
            ensemble, points = asked.ensembles[member.ensemble], {"test": asked.evaluate}
        ensemble = ensemble.model_copy(update={"widths": [spec.width], "members": member.number + 1, "blocks": [block]})
        inputs = [*member.train.inputs, *(at.file for at in points.values() if isinstance(at, SetPoints)), file]
        task = self._task(member.predict.model_copy(update={"inputs": inputs}), member.record)
        trees = {
            key: evidence.predicted(task.variant.predict(ensemble, at, task), spec.width) for key, at in points.items()
        }
        # A trainer may leave room for the members before this one.
        return {key: {model: rows[-1] for model, rows in tree.items()} for key, tree in trees.items()}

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
