"""A run's stored predictions as a labelled array."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from pydantic import BaseModel

from predvar.analysis.decomposition import MODELS
from predvar.data import toy
from predvar.data.catalogue import CATALOGUE
from predvar.errors import PredvarError
from predvar.specs.data import Points, SetPoints, Subset, ToySet
from predvar.specs.members import split_replicate
from predvar.specs.prepare import PrepareSpec
from predvar.stages import pools
from predvar.stages.results import GdMember, LinearPredictions, TrainedPredictions
from predvar.store import arrays, lineage, raw
from predvar.store.folders import RunFolder
from predvar.store.records import Record
from predvar.wording import nearest

OUTER = ("ensemble", "replicate", "width")


class _Ensemble(BaseModel):
    data: Subset | ToySet
    widths: list[int]


class _Settings(BaseModel):
    """What every format of a predict or decompose record says of its job."""

    ensembles: dict[str, _Ensemble]
    evaluate: Points


def read(folder: RunFolder, name: str, points: str) -> xr.Dataset:
    table = lineage.matching_record(folder, f"tables/{name}.csv")
    files = {Path(key).stem: key for key in table.inputs if key.startswith("predict/")}
    known = list(files) or ["test"]
    if points not in known:
        raise PredvarError(f"{name} has no predictions on {points!r}; the nearest is {nearest(points, known)!r}")
    record = table
    if files:
        _intact(folder, files[points])
        record = lineage.matching_record(folder, files[points])
    settings, parts = _Settings.model_validate(record.settings), []
    for key, ensemble in settings.ensembles.items():
        label, replicate = split_replicate(key)
        for width, models in _by_width(folder, record, key, ensemble):
            part = xr.Dataset({model: (("member", "point", "output"), values) for model, values in models.items()})
            part = _in_own_units(folder, part.assign_coords(member=range(part.sizes["member"])), ensemble.data)
            parts.append(part.expand_dims(ensemble=[label], replicate=[replicate], width=[width]))
    # Ensembles may differ in their members and widths. What one of them lacks is NaN.
    joined = xr.merge(parts, join="outer", compat="no_conflicts")
    joined = joined.squeeze([dimension for dimension in OUTER if joined.sizes[dimension] == 1])
    first = next(iter(settings.ensembles.values()))
    return joined.assign_coords(_about_points(folder, settings.evaluate, first.data))


def _intact(folder: RunFolder, key: str) -> Path:
    if not folder.path(key).exists():
        raise PredvarError(f"{folder.path(key)}: is not there. A published run keeps no predictions, so build your own")
    lineage.matching_record(folder, key)
    return folder.path(key)


def _by_width(
    folder: RunFolder, record: Record, key: str, ensemble: _Ensemble
) -> Iterator[tuple[int, dict[str, np.ndarray]]]:
    """Each model's members, at each width of one ensemble."""
    if record.stage == "predict":
        (file,) = record.outputs
        tree = arrays.load(folder.path(file), f"ensembles/{key}")
        if "predictions" in tree:
            yield ensemble.widths[0], TrainedPredictions(**tree).predictions
            return
        for width, members in LinearPredictions.from_tree(tree).widths.items():
            yield width, {model: members.signals[model] for model in MODELS}
        return
    for width in ensemble.widths:
        stored: dict[str, Any] = {}
        for block in (block for block in record.inputs if block.split("/")[2:4] == [key, f"h{width}"]):
            stored |= arrays.load(_intact(folder, block))
        yield width, arrays.stack([GdMember(**stored[member]).predictions for member in sorted(stored, key=int)])


def _in_own_units(folder: RunFolder, part: xr.Dataset, data: Subset | ToySet) -> xr.Dataset:
    """Undo the standardisation of regression targets, or name each output after the class that it stands for."""
    if isinstance(data, ToySet):
        return part
    train = pools.load(_intact(folder, data.file)).training_subset(data)
    if not train.layout.classes:
        constant = train.y.min(axis=0) == train.y.max(axis=0)
        spread, centre = np.where(constant, 1.0, train.y.std(axis=0)), train.y.mean(axis=0)
        return part * xr.DataArray(spread, dims="output") + xr.DataArray(centre, dims="output")
    classes = list(train.layout.classes)
    if data.groups:
        classes = [" or ".join(classes[label] for label in group) for group in data.groups]
    # A single output is positive for the second of two classes.
    return part.assign_coords(output=classes[-part.sizes["output"] :])


def _about_points(folder: RunFolder, points: Points, data: Subset | ToySet) -> dict[str, Any]:
    if not isinstance(points, SetPoints):
        x = toy.evaluation_points(points)
        return {f"x{axis + 1}": ("point", x[:, axis]) for axis in range(x.shape[1])}
    assert isinstance(data, Subset)
    pool = pools.load(_intact(folder, points.file)).subset(points.test, data.groups if points.familiar else None)
    spec = PrepareSpec.model_validate(lineage.matching_record(folder, points.file).settings)
    found: dict[str, Any] = {}
    rows = _find_rows(folder, spec, pool) if pool.rows is None else pool.rows
    if rows is not None:
        found["row"] = ("point", rows.astype(int) if all(str(row).isdecimal() for row in rows) else rows)
    if pool.y.ndim == 2:
        found["target"] = (("point", "output"), pool.y)
    elif points.familiar:
        found["target"] = ("point", np.array(pool.layout.classes)[pool.y])
    elif spec.path is None and CATALOGUE[spec.name].classes > 1:
        found["target"] = ("point", pool.y.astype(str))
    return found


def _find_rows(folder: RunFolder, spec: PrepareSpec, pool: pools.Pool) -> np.ndarray | None:
    """A set that an earlier version prepared has no rows, so they are looked up in its raw data by content."""
    if spec.path:
        spec = spec.model_copy(update={"path": str(folder.root / Path(spec.path).expanduser())})
    places = defaultdict(list)
    if source := raw.locate(spec):
        stage = import_module("predvar.stages.prepare_own" if spec.path or spec.like else "predvar.stages.prepare")
        whole = stage.examples(spec, source.files, pool.layout if spec.like else None)
        for example, target, row in zip(whole.x, whole.y, whole.rows, strict=True):
            places[example.tobytes(), target.tobytes()].append(row)
    try:
        return np.array([places[x.tobytes(), y.tobytes()].pop(0) for x, y in zip(pool.x, pool.y, strict=True)])
    except IndexError:
        warnings.warn(f"The points have no `row`: the raw data of {spec.name} is missing or has changed.", stacklevel=5)
        return None
