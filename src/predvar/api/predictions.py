"""A run's stored predictions as a labelled array."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from pydantic import BaseModel

from predvar.analysis.decomposition import MODELS
from predvar.api import labels
from predvar.errors import PredvarError
from predvar.settings.data import Points, Subset, ToySet
from predvar.settings.members import split_replicate
from predvar.stages.results import LinearPredictions
from predvar.store import arrays, lineage
from predvar.store.folders import RunFolder
from predvar.store.records import Record
from predvar.wording import suggestion


class _Ensemble(BaseModel):
    data: Subset | ToySet
    widths: list[int]
    swept: dict[str, str] = {}


class _Settings(BaseModel):
    """What every format of a predict or decompose record says of its job."""

    ensembles: dict[str, _Ensemble]
    evaluate: Points


def read(folder: RunFolder, name: str, points: str) -> xr.Dataset:
    job = _job(folder, name, points)
    settings, about = _Settings.model_validate(job.settings), labels.Labeller(folder, job)
    replicates = defaultdict(list)
    for key, ensemble in settings.ensembles.items():
        parts = [_dataset(models).assign_coords(width=width) for width, models in _by_width(folder, job, key, ensemble)]
        several_widths = any(len(each.widths) > 1 for each in settings.ensembles.values())
        members = about.outputs(_along("width", parts, always=several_widths), ensemble.data)
        label, replicate = split_replicate(key)
        replicates[label].append(members.assign_coords(replicate=replicate))

    replicated, ensembles = len(replicates) < len(settings.ensembles), []
    for label, parts in replicates.items():
        ensemble = settings.ensembles[label]
        members = about.points(_along("replicate", parts, always=replicated), settings.evaluate, ensemble.data)
        swept = {key: _value(text) for key, text in ensemble.swept.items() if key not in members.coords}
        ensembles.append(members.assign_coords({"ensemble": label} | swept))
    return _along("ensemble", ensembles, always=False)


def _job(folder: RunFolder, name: str, points: str) -> Record:
    """The record of the predict job or, for a kind whose train jobs predict, that of the table."""
    table = lineage.matching_record(folder, f"tables/{name}.csv")
    files = {Path(key).stem: key for key in table.inputs if key.startswith("predict/")}
    known = list(files) or ["test"]
    if points not in known:
        raise PredvarError(f"{name} has no predictions on {points!r}; {suggestion(points, known)}")
    if not files:
        return table
    labels.input_of(folder, table, files[points])
    return lineage.matching_record(folder, files[points])


def _by_width(
    folder: RunFolder, job: Record, key: str, ensemble: _Ensemble
) -> Iterator[tuple[int, dict[str, np.ndarray]]]:
    """Each model's members, at each width of one replicate."""
    if job.stage == "predict":
        (file,) = job.outputs
        tree = arrays.load(folder.path(file), f"ensembles/{key}")
        if "predictions" in tree:
            yield ensemble.widths[0], tree["predictions"]
            return
        for width, members in sorted(LinearPredictions.from_tree(tree).widths.items()):
            yield width, {model: members.signals[model] for model in MODELS}
        return
    for width in ensemble.widths:
        stored: dict[str, Any] = {}
        for block in job.inputs:
            if block.split("/")[2:4] == [key, f"h{width}"]:
                stored |= arrays.load(labels.input_of(folder, job, block))
        yield width, arrays.stack([stored[member]["predictions"] for member in sorted(stored, key=int)])


def _dataset(models: dict[str, np.ndarray]) -> xr.Dataset:
    members = xr.Dataset({model: (("member", "point", "output"), values) for model, values in models.items()})
    return members.assign_coords(member=range(members.sizes["member"]), point=range(members.sizes["point"]))


def _along(dimension: str, parts: list[xr.Dataset], always: bool) -> xr.Dataset:
    """Parts may differ in their members, widths and models. What one of them lacks is NaN."""
    if len(parts) == 1 and not always:
        return parts[0]
    return xr.concat(parts, dimension, data_vars="all", coords="different", compat="equals", join="outer")


def _value(text: str) -> Any:
    """A swept number as a number. A list stays text, since a coordinate has one value for each ensemble."""
    with suppress(ValueError):
        if isinstance(value := json.loads(text), int | float):
            return value
    return text
