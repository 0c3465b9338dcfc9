"""Which data sets are there, and whether they can meet what the experiments ask of them."""

from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from predvar.config import TOYS, Config
from predvar.data import sources
from predvar.data.catalogue import CATALOGUE
from predvar.data.subsets import eligible
from predvar.errors import PredvarError
from predvar.job import Job
from predvar.planning.experiments import Experiment
from predvar.planning.sets import how_to_supply, prepare_job
from predvar.provenance import raw
from predvar.provenance.status import Status
from predvar.stages import pools


class Contents(NamedTuple):
    """What a prepared set holds. `labels` is all zeros where there are no classes."""

    layout: Any
    labels: np.ndarray
    outputs: int
    pixels: bool

    def resolve(self, amount: int | str, groups: Any) -> int:
        """How many examples `amount` stands for."""
        return len(eligible(self.labels, groups)) if amount == "all" else int(amount)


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
            self._jobs[job.key], self._found[job.key] = job, self._look(job)
        return self._found[job.key] or self.config.require_all

    def _look(self, job: Job) -> bool:
        settings = job.settings
        if raw.locate(settings) or self.status.is_current(job):
            return True
        if "path" in settings:
            raise PredvarError(
                f"{settings['path']}: no such file or folder, seen from {Path.cwd()} (datasets.{settings['name']})"
            )
        found = sources.obtain(settings["name"], settings["split"]) if self.may_download else "not on this machine"
        if isinstance(found, str):
            self.missing.setdefault(CATALOGUE[settings["name"]].title, f"{found}; {how_to_supply(settings)}")
        return not isinstance(found, str)

    def contents(self, key: str) -> Contents:
        """From the prepared file if that is current, else from the raw data, so faults show before any job."""
        if key not in self._contents:
            job = self._jobs[key]
            source = raw.locate(job.settings)
            chain = [*(self._jobs[name] for name in job.inputs if source), job]
            if all(map(self.status.is_current, chain)):
                pool = pools.load(self.status.folder.path(key))
            elif source:
                like = self.contents(job.inputs[0]).layout if job.inputs else None
                pool = import_module(job.code[0]).examples(job.settings, source.files, like)
            else:
                return self.official(key)
            outputs = pool.y.shape[1] if pool.y.ndim == 2 else len(pool.layout.classes)
            self._contents[key] = Contents(pool.layout, pool.labels, outputs, pool.x.dtype == np.uint8)
        return self._contents[key]

    def official(self, key: str) -> Contents:
        """A built-in set as it is published."""
        settings = self._jobs[key].settings
        entry = CATALOGUE[settings["name"]]
        labels = np.arange(entry.sizes[settings["split"]]) % entry.classes
        return Contents(pools.numbered(entry.shape, entry.classes), labels, entry.classes, pixels=True)

    def check(self, experiment: Experiment) -> None:
        """Refuse what the data cannot give."""
        if experiment.kind in TOYS:
            return
        data, key, groups = experiment.entry.data, experiment.key, experiment.groups(self.config)
        jobs = {name: prepare_job(self.config, name, "test", data.name) for name in (data.name, *experiment.ood)}
        train = self.contents(prepare_job(self.config, data.name, "train", data.name).key)
        classes, images = len(train.layout.classes), len(train.layout.shape) == 3
        if groups and max(map(max, groups)) >= classes:
            raise PredvarError(f"{key}.data.classes: {data.name} has {classes} classes, numbered from 0")
        if experiment.kind == "ood_sgd" and not classes:
            raise PredvarError(f"{key}: SGD trains classifiers, but the targets of {data.name} are not classes")
        if experiment.kind == "ood_sgd" and not images and (experiment.entry.sgd.crop or experiment.entry.sgd.flip):
            raise PredvarError(f"{key}.sgd: crop and flip need images, and {data.name} holds none")
        for name, ensemble in experiment.ensembles.items():
            if ensemble.network.kind != "mlp" and not images:
                raise PredvarError(f"{key}: a {ensemble.network.kind} needs images, so set network.kind to mlp")
            place = f"ensembles.{name}" if getattr(ensemble, "train", None) else "data"
            _enough(f"{key}.{place}.train", experiment.train_size(name), f"{data.name}'s training split", train, groups)
        for name, job in jobs.items():
            if self.have(job):
                test = self.contents(job.key)
                what = f"{name}'s test split" + " (every fifth of each class)" * job.settings.get("hold_out", False)
                _enough(f"{key}.data.test", data.test, what, test, groups if name == data.name else None)
                if test.pixels != train.pixels or (name == data.name and test.outputs != train.outputs):
                    raise PredvarError(
                        f"{key}: the test split of {name} does not match the training set: both must hold 8-bit "
                        "images or neither, and the same number of targets"
                    )


def _enough(key: str, amount: int | str, what: str, contents: Contents, groups: Any) -> None:
    there = contents.resolve("all", groups)
    if not 0 < contents.resolve(amount, groups) <= there:
        raise PredvarError(
            f"{key}: asks for {amount} examples, but {what} has {there}{' in those classes' * bool(groups)}"
        )
