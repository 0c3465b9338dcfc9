"""The prepare job of each split of a data set, which sets are there, and what they hold."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np

from predvar.choices.pretrained import PRETRAINED
from predvar.data.catalogue import CATALOGUE
from predvar.data.own.examples import Layout
from predvar.data.subsets import eligible
from predvar.errors import PredvarError
from predvar.experiments.experiment import Experiment
from predvar.pipeline.config.schema import Config
from predvar.pipeline.job import Job
from predvar.pipeline.status import Status
from predvar.settings.data import WEIGHTS, Groups, PrepareSpec
from predvar.store import prepared, raw


def prepare_jobs(config: Config, experiment: Experiment) -> dict[str, Job]:
    """The jobs for an experiment's `train` and `test`, each of its OOD sets, and any `WEIGHTS`. A toy has none."""
    if experiment.data is None:
        return {}
    name = experiment.data.name
    jobs = {split: prepare_job(config, name, split, name) for split in ("train", "test")}
    if network := experiment.data.features:
        spec = PrepareSpec(name=network, split=WEIGHTS)
        jobs[WEIGHTS] = _job(f"data/{network}.{WEIGHTS}.npz", spec)
    return jobs | {other: prepare_job(config, other, "test", name) for other in experiment.ood}


def prepare_job(config: Config, name: str, split: str, training_set: str) -> Job:
    """The job that makes a split of `name` ready for an experiment that trains on `training_set`."""
    own = config.datasets.get(name)
    spec = PrepareSpec(name="mnist_5k" if name == "mnist" and config.embedded_mnist else name, split=split)
    if name == "svhn" and split == "test" and config.svhn_pool != "all":
        spec = spec.model_copy(update={"first": config.svhn_pool})
    stem = f"data/{spec.name}.{split}"
    if not own and training_set in CATALOGUE and CATALOGUE[name].shape == CATALOGUE[training_set].shape:
        return _job(f"{stem}.npz", spec)

    if own:
        path = own.train if split == "train" else own.test or own.train
        spec = spec.model_copy(update={"path": path, "options": own.reading})
    if own and name == training_set and (split == "train" or not own.test):
        spec = spec.model_copy(update={"hold_out": not own.test})
        return _job(f"{stem}.npz", spec)
    like = prepare_job(config, training_set, "train", training_set).key
    spec = spec.model_copy(update={"like": like, "labelled": name == training_set})
    return _job(f"{stem}.like-{training_set}.npz", spec)


def _job(output: str, spec: PrepareSpec) -> Job:
    inputs = [spec.like] if spec.like else []
    return Job(stage="prepare", module=spec.module, outputs=[output], inputs=inputs, spec=spec)


class Contents(NamedTuple):
    """What a prepared set holds. `labels` is all zeros where there are no classes."""

    layout: Layout
    labels: np.ndarray
    outputs: int
    pixels: bool

    def resolve(self, amount: int | str, groups: Groups | None) -> int:
        """How many examples `amount` stands for."""
        return len(eligible(self.labels, groups)) if amount == "all" else int(amount)

    def as_features(self, network: str) -> "Contents":
        """What the set holds once a pretrained network's features stand for its images."""
        return self._replace(layout=replace(self.layout, shape=(PRETRAINED[network].features,)), pixels=False)


class Inventory:
    """Looks for data, once per set. A dry run downloads nothing, and nor does the quick preset."""

    def __init__(self, config: Config, status: Status, may_download: bool) -> None:
        self.config, self.status = config, status
        self.may_download = may_download and config.preset != "quick"
        self.missing: dict[str, str] = {}
        """For each set that cannot be had: why not, and how to supply it."""
        self._jobs: dict[str, Job] = {}
        self._found: dict[str, bool] = {}
        self._contents: dict[str, Contents] = {}

    def have(self, job: Job) -> bool:
        """A dry run that requires all sets plans as if they were there, so that it shows the whole run."""
        if job.key not in self._found:
            self._jobs[job.key] = job
            self._found[job.key] = self._look(job)
        return self._found[job.key] or self.config.require_all

    def _spec(self, key: str) -> PrepareSpec:
        spec = self._jobs[key].raw_data
        assert spec
        return spec

    def _look(self, job: Job) -> bool:
        """A reused set counts as there without a download, until a job needs it."""
        spec, has_file = self._spec(job.key), self.status.folder.path(job.key).exists()
        if raw.locate(spec) or (self.status.is_current(job) and (has_file or not spec.path)):
            return True
        if spec.path:
            raise PredvarError(f"{spec.path}: no such file or folder, seen from {Path.cwd()} (datasets.{spec.name})")
        return self.download(spec)

    def download(self, spec: PrepareSpec) -> bool:
        """Whether a built-in set has come. If not, `missing` says why."""
        found = raw.obtain(spec) if self.may_download else "not on this machine"
        if isinstance(found, str):
            self.missing.setdefault(raw.title(spec), f"{found}; {raw.how_to_supply(spec)}")
        return not isinstance(found, str)

    def contents(self, key: str) -> Contents:
        """From the prepared file if that is current, else from the raw data, so faults show before any job."""
        if key not in self._contents:
            job = self._jobs[key]
            source = raw.locate(self._spec(key))
            chain = [*(self._jobs[name] for name in job.inputs if source), job]
            if all(map(self.status.is_current, chain)) and self.status.has_file(key):
                data_set = prepared.load(self.status.folder.path(key))
            elif source:
                like = self.contents(job.inputs[0]).layout if job.inputs else None
                data_set = import_module(job.module).examples(job.spec, source.files, like)
            else:
                return self._contents.setdefault(key, self.official(key))
            outputs = data_set.y.shape[1] if data_set.y.ndim == 2 else len(data_set.layout.classes)
            self._contents[key] = Contents(data_set.layout, data_set.labels, outputs, data_set.x.dtype == np.uint8)
        return self._contents[key]

    def official(self, key: str) -> Contents:
        """A built-in set as it is published."""
        spec = self._spec(key)
        entry = CATALOGUE[spec.name]
        labels = np.arange(entry.sizes[spec.split]) % entry.classes
        return Contents(prepared.numbered(entry.shape, entry.classes), labels, entry.classes, pixels=True)
