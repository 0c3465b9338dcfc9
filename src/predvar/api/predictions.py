"""A run's stored predictions and scores as labelled arrays."""

import json
from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np
import xarray as xr
from pydantic import BaseModel, TypeAdapter

from predvar.analysis.decomposition import MODELS
from predvar.api import labels
from predvar.errors import PredvarError
from predvar.settings.data import Points, Subset, ToySet
from predvar.settings.members import split_replicate
from predvar.stages.score_files import ReplicateScores
from predvar.store import arrays, lineage, upgrade
from predvar.store.folders import RunFolder
from predvar.store.records import Record
from predvar.wording import suggestion

_POINTS: TypeAdapter[Points] = TypeAdapter(Points)


class _Ensemble(BaseModel):
    """What every format of a table's record says of an ensemble."""

    data: Subset | ToySet
    widths: list[int]
    members: int
    swept: dict[str, str] = {}


def read(folder: RunFolder, name: str, points: str) -> xr.Dataset:
    table = lineage.matching_record(folder, f"tables/{name}.csv")
    if points not in (known := upgrade.sets_of(table) or ["test"]):
        raise PredvarError(f"{name} has no predictions on {points!r}; {suggestion(points, known)}")
    about, ensembles, replicates = labels.Labeller(folder, table), _ensembles(table), {}
    several_widths = any(len(each.widths) > 1 for each in ensembles.values())
    for key, ensemble in ensembles.items():
        at, by_width = _stored(folder, table, key, ensemble, points)
        parts = [_dataset(models).assign_coords(width=width) for width, models in by_width.items()]
        members = about.outputs(_along("width", parts, always=several_widths), ensemble.data)
        replicates[key] = about.points(members, _POINTS.validate_python(at), ensemble.data)
    return _joined(replicates, ensembles, replicated=any(split_replicate(key)[1] for key in ensembles))


def read_scores(folder: RunFolder, name: str) -> xr.Dataset:
    table = lineage.matching_record(folder, f"tables/{name}.csv")
    if not table.settings.get("scores"):
        raise PredvarError(
            f"{name} has no scores in the run {folder.name!r}: only OOD experiments keep them, from predvar 0.2.0 on"
        )
    ensembles, replicates = _ensembles(table), {}
    several_widths = any(len(each.widths) > 1 for each in ensembles.values())
    for key, ensemble in ensembles.items():
        stored, parts = ReplicateScores.load(labels.input_of(folder, table, table.settings["scores"][key])), []
        for width in ensemble.widths:
            columns, sets = stored.whole(width, ensemble.members), []
            for points in table.settings["sets"]:
                own = xr.Dataset({model: ("point", stored.values[points][at]) for model, at in columns.items()})
                sets.append(own.assign_coords(set=points, point=range(own.sizes["point"])))
            parts.append(_along("set", sets, always=True).assign_coords(width=width))
        replicates[key] = _along("width", parts, always=several_widths)
    return _joined(replicates, ensembles, replicated=True)


def _ensembles(table: Record) -> dict[str, _Ensemble]:
    return {key: _Ensemble.model_validate(each) for key, each in table.settings["ensembles"].items()}


def _joined(replicates: dict[str, xr.Dataset], ensembles: dict[str, _Ensemble], replicated: bool) -> xr.Dataset:
    grouped, joined = defaultdict(list), []
    for key, part in replicates.items():
        label, replicate = split_replicate(key)
        grouped[label].append(part.assign_coords(replicate=replicate))
    for label, parts in grouped.items():
        whole = _along("replicate", parts, always=replicated)
        swept = {key: _value(text) for key, text in ensembles[label].swept.items() if key not in whole.coords}
        joined.append(whole.assign_coords({"ensemble": label} | swept))
    return _along("ensemble", joined, always=False)


def _stored(
    folder: RunFolder, table: Record, key: str, ensemble: _Ensemble, points: str
) -> tuple[Any, dict[int, dict[str, np.ndarray]]]:
    """The settings of the points, and each model's members at each width of one replicate."""
    if file := table.settings.get("scores", {}).get(key):
        labels.input_of(folder, table, file)
        job = lineage.matching_record(folder, file)
        tree = arrays.load(labels.checked(folder, job.outputs, list(job.outputs)[1]), f"sets/{points}")
        if not tree:
            raise PredvarError(
                f"the run {folder.name!r} keeps only the scores of this experiment, which `scores` reads. For its "
                "predictions, build it again with `keep_predictions: true` in its section; that trains nothing"
            )
        return job.settings["sets"][points], _by_width(tree, ensemble)
    if file := table.settings["predictions"].get(points):
        tree = arrays.load(labels.input_of(folder, table, file), f"ensembles/{key}")
        return lineage.matching_record(folder, file).settings["evaluate"], _by_width(tree, ensemble)
    found = {}
    for width in ensemble.widths:
        stored: dict[str, Any] = {}
        for block in table.inputs:
            if block.split("/")[2:4] == [key, f"h{width}"]:
                stored |= arrays.load(labels.input_of(folder, table, block))
        found[width] = arrays.stack([stored[member]["predictions"] for member in sorted(stored, key=int)])
    return table.settings["evaluate"], found


def _by_width(tree: dict[str, Any], ensemble: _Ensemble) -> dict[int, dict[str, np.ndarray]]:
    if "predictions" in tree:
        return {ensemble.widths[0]: tree["predictions"]}
    return {width: {model: tree[f"h{width}"][model] for model in MODELS} for width in ensemble.widths}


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
