"""Which data sets are there, and what they hold."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np

from predvar.data import sources
from predvar.data.catalogue import CATALOGUE
from predvar.data.own.examples import Layout
from predvar.data.subsets import eligible
from predvar.errors import PredvarError
from predvar.pipeline.job import Job
from predvar.pipeline.status import Status
from predvar.settings.schema import Config
from predvar.specs.data import Groups
from predvar.specs.prepare import PrepareSpec
from predvar.stages import pools
from predvar.store import raw


class Contents(NamedTuple):
    """What a prepared set holds. `labels` is all zeros where there are no classes."""

    layout: Layout
    labels: np.ndarray
    outputs: int
    pixels: bool

    def resolve(self, amount: int | str, groups: Groups | None) -> int:
        """How many examples `amount` stands for."""
        return len(eligible(self.labels, groups)) if amount == "all" else int(amount)


class Inventory:
    """Looks for data, once per set. A dry run downloads nothing, and nor does the quick preset."""

    def __init__(self, config: Config, status: Status, may_download: bool) -> None:
        self.config, self.status = config, status
        self.may_download = may_download and config.preset != "quick"
        self.missing: dict[str, str] = {}
        """For each set that cannot be had: why not, and how to supply it."""
        self.defer = False
        """Whether a set that needs a download counts as there for now, instead of being fetched at once."""
        self.pending: dict[str, PrepareSpec] = {}
        """Those sets, by the key of their prepare job."""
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
        spec = self._spec(job.key)
        if raw.locate(spec) or self.status.is_current(job):
            return True
        if spec.path:
            raise PredvarError(f"{spec.path}: no such file or folder, seen from {Path.cwd()} (datasets.{spec.name})")
        if self.defer:
            self.pending[job.key] = spec
            return True
        found = sources.obtain(spec.name, spec.split) if self.may_download else "not on this machine"
        if isinstance(found, str):
            self._lacks(spec, found)
        return not isinstance(found, str)

    def _lacks(self, spec: PrepareSpec, reason: str) -> None:
        self.missing.setdefault(CATALOGUE[spec.name].title, f"{reason}; {raw.how_to_supply(spec)}")

    def settle(self, failures: Mapping[tuple[str, str], str]) -> None:
        """The pending sets have come, but for these."""
        for key, spec in self.pending.items():
            if reason := failures.get((spec.name, spec.split)):
                self._found[key] = False
                self._lacks(spec, reason)
        self.pending = {}

    def contents(self, key: str) -> Contents:
        """From the prepared file if that is current, else from the raw data, so faults show before any job."""
        if key not in self._contents:
            job = self._jobs[key]
            source = raw.locate(self._spec(key))
            chain = [*(self._jobs[name] for name in job.inputs if source), job]
            if all(map(self.status.is_current, chain)):
                pool = pools.load(self.status.folder.path(key))
            elif source:
                like = self.contents(job.inputs[0]).layout if job.inputs else None
                pool = import_module(job.module).examples(job.spec, source.files, like)
            else:
                return self.official(key)
            outputs = pool.y.shape[1] if pool.y.ndim == 2 else len(pool.layout.classes)
            self._contents[key] = Contents(pool.layout, pool.labels, outputs, pool.x.dtype == np.uint8)
        return self._contents[key]

    def official(self, key: str) -> Contents:
        """A built-in set as it is published."""
        spec = self._spec(key)
        entry = CATALOGUE[spec.name]
        labels = np.arange(entry.sizes[spec.split]) % entry.classes
        return Contents(pools.numbered(entry.shape, entry.classes), labels, entry.classes, pixels=True)
