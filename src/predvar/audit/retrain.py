"""Train and evaluate single members of a run again with today's code, in a scratch folder."""

import shutil
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import xarray as xr

from predvar.analysis.predictions import by_name
from predvar.pipeline.job import Job
from predvar.settings.data import Points, SetPoints, Subset
from predvar.settings.members import Block, PredictSpec, ScoreSpec, TrainSpec
from predvar.stages.files import Inputs, Workspace
from predvar.stages.problems import Problem, reader
from predvar.store import predictions, raw
from predvar.store.fingerprints import ByModel, fingerprinted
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
        """Each of a member's models, at the fingerprinted points of `test` and of any OOD sets."""
        blocks = [self._train(member.train, member.number, member.record)] if member.train else []
        if member.predict is None:
            assert member.train and isinstance(member.train.spec, TrainSpec) and member.train.spec.evaluate
            made = predictions.of_blocks([self.scratch.path(blocks[0].file)], blocks[0].width)
            return {"test": _last_member(made, member.train.spec.evaluate)}
        points: dict[str, Points]
        if isinstance(asked := member.predict.spec, ScoreSpec):
            ensemble, points = asked.ensemble, {key: asked.sets[key] for key in sets}
        else:
            assert isinstance(asked, PredictSpec)
            ensemble, points = asked.ensembles[member.ensemble], {"test": asked.evaluate}
        widths = [block.width for block in blocks] or ensemble.widths
        ensemble = ensemble.model_copy(update={"widths": widths, "members": member.number + 1, "blocks": blocks})
        files = [each.file for each in (ensemble.data, *points.values()) if isinstance(each, Subset | SetPoints)]
        job = member.predict.model_copy(update={"inputs": [*files, *(block.file for block in blocks)]})
        inputs, workspace = self._inputs(job, member.record), self._workspace(job, member.record)
        problem = Problem(reader(inputs), ensemble.data, ensemble.training.input_precision)
        # Stages are imported by name, so that the audit never loads JAX.
        kernels = import_module("predvar.stages.kernel_cache").KernelCache(workspace)
        on_sets = workspace.variant.predict(ensemble, problem, points, kernels, inputs)
        return {key: _last_member(made, points[key]) for key, made in zip(points, on_sets, strict=True)}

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
        inputs, output = self._inputs(job, record), self.scratch.path(job.key)
        output.parent.mkdir(parents=True, exist_ok=True)
        import_module(job.module).run(job.spec, inputs, [output], self._workspace(job, record))

    def _inputs(self, job: Job, record: Record) -> Inputs:
        """A job's inputs, with the sets among them prepared."""
        for key in job.inputs:
            if not self.scratch.path(key).exists():
                self._prepare(self.jobs[key], record)
        source = raw.locate(job.raw_data) if job.raw_data else None
        return Inputs({key: self.scratch.path(key) for key in job.inputs}, source.files if source else ())

    def _workspace(self, job: Job, record: Record) -> Workspace:
        variant = import_module(job.variant) if job.variant else None
        return Workspace(job.key, self.scratch, record, variant, self.scratch.path(job.key).with_suffix(".checkpoints"))

    def _prepare(self, job: Job, record: Record) -> None:
        """Prepare a set from the raw data where that is here, so that today's code prepares the set too."""
        assert job.raw_data
        if raw.locate(job.raw_data):
            self._run(job, record)
        else:
            self.scratch.path(job.key).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.folder.path(job.key), self.scratch.path(job.key))


def _last_member(members: xr.Dataset, points: Points) -> ByModel:
    """A trainer may give the members before the one that was asked for, too."""
    return {model: values[-1] for model, values in fingerprinted(by_name(members), points).items()}
