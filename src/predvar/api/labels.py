"""What a run's predictions are of: the units or classes of their outputs, and the source of each point."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from predvar.data import toy
from predvar.data.catalogue import CATALOGUE
from predvar.errors import PredvarError
from predvar.settings.data import Grid, Points, PrepareSpec, SetPoints, Subset, ToyPoints, ToySet
from predvar.store import lineage
from predvar.store.folders import RunFolder
from predvar.store.hashing import Hashes
from predvar.store.records import Record
from predvar.store.run import StoredRun


def input_of(folder: RunFolder, job: Record, key: str) -> Path:
    """The path of a file that a job read. Any other content would put wrong labels on what the job made."""
    return checked(folder, job.inputs, key)


def checked(folder: RunFolder, recorded: Mapping[str, str | None], key: str) -> Path:
    """The path of a file that still has its recorded hash."""
    path = folder.path(key)
    if not path.exists() and folder.is_published:
        raise PredvarError(
            f"the published run {folder.name!r} keeps no predictions: use `scores`, or build a run of your own"
        )
    if Hashes()(path) != recorded[key]:
        state = "has changed since it was read" if path.exists() else "is missing"
        raise PredvarError(f"{path}: {state}; `predvar audit --run {folder.name}` says how to mend the run")
    return path


class _Prepared:
    """One prepared set, as a job read it."""

    def __init__(self, folder: RunFolder, job: Record, key: str) -> None:
        input_of(folder, job, key)
        # A file of features has the classes and rows of the images that it was made from.
        made = lineage.ancestry(folder, lineage.matching_record(folder, key))
        self.spec = PrepareSpec.model_validate(next(step for step in made if step.raw).settings)
        self.examples = StoredRun(folder).prepared(key, self.spec)

    @property
    def classes(self) -> np.ndarray:
        """A built-in set numbers its classes, and a user's own names them."""
        if self.spec.path is None:
            return np.arange(CATALOGUE[self.spec.name].classes)
        return np.array(self.examples.layout.classes)


class Labeller:
    """Labels the predictions behind one table. Each prepared set is read once."""

    def __init__(self, folder: RunFolder, job: Record) -> None:
        self.folder, self.job = folder, job
        self._sets: dict[str, _Prepared] = {}

    def _prepared(self, key: str) -> _Prepared:
        if key not in self._sets:
            # A table reads only members or scores. An earlier job read the data.
            reader = next(step for step in lineage.ancestry(self.folder, self.job) if key in step.inputs)
            self._sets[key] = _Prepared(self.folder, reader, key)
        return self._sets[key]

    def outputs(self, members: xr.Dataset, data: Subset | ToySet) -> xr.Dataset:
        """Undo the standardisation of regression targets, or name each output after the class that it stands for."""
        if isinstance(data, ToySet):
            return members
        train = self._prepared(data.file)
        if not train.examples.layout.classes:
            y = train.examples.training_subset(data).y
            spread = np.where(y.min(axis=0) == y.max(axis=0), 1.0, y.std(axis=0))
            members = members * xr.DataArray(spread, dims="output")
            # `lin_i` is no prediction of the targets: it is what remains without them, and has the mean zero.
            centre = xr.DataArray(y.mean(axis=0), dims="output")
            return members.assign({model: members[model] + centre for model in members if model != "lin_i"})
        classes = train.classes.tolist()
        if data.groups:
            classes = [" or ".join(str(classes[label]) for label in group) for group in data.groups]
        # A single output is positive for the second of two classes.
        return members.assign_coords(output=classes[-members.sizes["output"] :])

    def points(self, members: xr.Dataset, points: Points, data: Subset | ToySet) -> xr.Dataset:
        """Add each point's `row` and `target` or, for a toy, its place."""
        if not isinstance(points, SetPoints):
            return _with_places(members, points)
        assert isinstance(data, Subset)
        prepared, coordinates = self._prepared(points.file), dict[str, Any]()
        examples = prepared.examples.subset(points.test, data.groups if points.familiar else None)
        if examples.rows is not None:
            numbered = all(str(row).isdecimal() for row in examples.rows)
            coordinates["row"] = ("point", examples.rows.astype(int) if numbered else examples.rows)
        if examples.y.ndim == 2:
            coordinates["target"] = (("point", "output"), examples.y)
        elif points.familiar or (prepared.spec.path is None and len(prepared.classes) > 1):
            coordinates["target"] = ("point", prepared.classes[examples.y])
        return members.assign_coords(coordinates)


def _with_places(members: xr.Dataset, points: ToyPoints) -> xr.Dataset:
    """The probes that follow a grid serve only the claims, and are left out."""
    x = toy.grid(points.grid, points.extent) if isinstance(points, Grid) else toy.evaluation_points(points)
    places = {f"x{axis}": ("point", values) for axis, values in enumerate(x.T, 1)}
    return members.isel(point=slice(len(x))).assign_coords(places)
