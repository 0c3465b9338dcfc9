"""Train and evaluate single members of a run again with today's code, in a scratch folder."""

import shutil
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from predvar.analysis.predictions import by_name
from predvar.audit.rounding import Losses
from predvar.choices.pretrained import PRETRAINED
from predvar.ensembles.monitor import Monitor
from predvar.settings.data import FeaturesSpec, Points, PrepareSpec, SetPoints, Subset
from predvar.settings.members import Block, EnsembleSpec, TrainSpec
from predvar.stages.files import Inputs, Workspace
from predvar.stages.problems import Problem, reader
from predvar.store import arrays, curves, predictions, raw
from predvar.store.fingerprints import ByModel, fingerprinted
from predvar.store.folders import RunFolder
from predvar.store.records import Record

FIRST_STEPS = 32


class RecordedMember(NamedTuple):
    """A member of the part `name` of an ensemble, and the points at which it is evaluated, by set.

    `record` is that of the job that trained the member or, if none did, of the job that scored it.
    """

    name: str
    number: int
    ensemble: EnsembleSpec
    points: dict[str, Points]
    record: Record

    @property
    def train_spec(self) -> TrainSpec | None:
        """The settings of a train job for this member alone."""
        if self.record.stage != "train":
            return None
        return TrainSpec.model_validate(self.record.settings | {"members": (self.number, self.number)})

    @property
    def files(self) -> list[str]:
        """The keys of the sets that the member is trained and evaluated on."""
        specs = (self.ensemble.data, *self.points.values())
        return [spec.file for spec in specs if isinstance(spec, Subset | SetPoints)]


class Retrained(NamedTuple):
    """A member's predictions at the fingerprinted points of each set, and its losses."""

    predictions: dict[str, ByModel]
    losses: Losses


class _FirstStepsDone(Exception):
    """Its argument is the loss curve so far."""


class _Stopper(Monitor):
    def update(self, state: Any, losses: np.ndarray, tolerance: float | None, most_steps: int) -> None:
        if len(losses) > FIRST_STEPS:
            raise _FirstStepsDone(losses)


class Retrainer:
    """Reads the run in `folder`, which has these `records` by output, and writes only under `scratch`.

    With a `nudge`, each training input is first changed at random by about that share of its value.
    """

    def __init__(self, folder: RunFolder, records: Mapping[str, Record], scratch: Path) -> None:
        self.folder, self.records, self.scratch = folder, records, RunFolder(folder.name, scratch)

    def whole(self, member: RecordedMember, nudge: float = 0) -> Retrained:
        """Train a member to its end, and evaluate it."""
        inputs, (problem, kernels, workspace) = self._inputs(member.files), self._setup(member, nudge)
        blocks, losses = [], {}
        if spec := member.train_spec:
            kept = workspace.variant.train(spec, problem, kernels, workspace)
            shutil.rmtree(workspace.checkpoints, ignore_errors=True)
            blocks = [Block(file="member.npz", width=spec.width, members=spec.members)]
            inputs["member.npz"] = self.scratch.root / "member.npz"
            arrays.save(inputs["member.npz"], kept.tree, version=kept.version)
            losses = {model: curves.thinned(curve) for model, curve in kept.losses.get(str(member.number), {}).items()}
            if spec.evaluate and losses:
                made = predictions.of_blocks([inputs["member.npz"]], spec.width)
                return Retrained({"test": _last_member(made, spec.evaluate)}, losses)
        widths = [block.width for block in blocks] or member.ensemble.widths
        alone = member.ensemble.model_copy(update={"widths": widths, "members": member.number + 1, "blocks": blocks})
        on_sets = workspace.variant.predict(alone, problem, member.points, kernels, inputs)
        by_set = zip(member.points.items(), on_sets, strict=True)
        return Retrained({key: _last_member(made, points) for (key, points), made in by_set}, losses)

    def first_steps(self, member: RecordedMember, models: list[str], nudge: float = 0) -> Losses:
        """The losses of a member's first steps, for those of these models that it has."""
        problem, kernels, workspace = self._setup(member, nudge)
        losses = {}
        for model, train in workspace.variant.first_member(member.train_spec, problem, kernels).items():
            if model in models:
                try:
                    losses[model] = curves.thinned(train(_Stopper())["losses"])
                except _FirstStepsDone as done:
                    losses[model] = curves.thinned(done.args[0])
        return losses

    def _setup(self, member: RecordedMember, nudge: float) -> tuple[Problem, Any, Workspace]:
        """The member's training set, the function that gives its kernels, and a place to work."""
        training = member.ensemble.training
        problem = Problem(reader(self._inputs(member.files)), member.ensemble.data, training.input_precision)
        if nudge:
            factors = 1 + nudge * np.random.default_rng(0).standard_normal(problem.x.shape)
            problem.x = (problem.x * factors).astype(problem.x.dtype)
        # Stages are imported by name, so that the audit never loads JAX.
        workspace = self._workspace(member.record, f"predvar.stages.trainers.{training.trainer}")
        return problem, import_module("predvar.stages.kernel_cache").KernelCache(workspace), workspace

    def _workspace(self, record: Record, variant: str | None) -> Workspace:
        label, module = next(iter(record.outputs)), import_module(variant) if variant else None
        return Workspace(label, self.scratch, record, module, self.scratch.root / "checkpoints")

    def _inputs(self, keys: list[str]) -> Inputs:
        for key in keys:
            if not self.scratch.path(key).exists():
                self._prepare(key)
        return Inputs({key: self.scratch.path(key) for key in keys})

    def _prepare(self, key: str) -> None:
        """Make a set again if its raw data is here, so that today's code prepares the set too."""
        record, output = self.records[key], self.scratch.path(key)
        output.parent.mkdir(parents=True, exist_ok=True)
        if record.stage == "features":
            features = FeaturesSpec.model_validate(record.settings)
            workspace = self._workspace(record, PRETRAINED[features.network].module)
            import_module("predvar.stages.features").run(features, self._inputs([*record.inputs]), [output], workspace)
            return
        spec = PrepareSpec.model_validate(record.settings)
        if (source := raw.locate(spec)) is None:
            shutil.copyfile(self.folder.path(key), output)
            return
        inputs = Inputs(self._inputs([*record.inputs]), source.files)
        import_module(spec.module).run(spec, inputs, [output], self._workspace(record, None))


def _last_member(members: xr.Dataset, points: Points) -> ByModel:
    """A trainer may give the members before the one that was asked for, too."""
    return {model: values[-1] for model, values in fingerprinted(by_name(members), points).items()}
