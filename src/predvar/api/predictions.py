"""A run's stored predictions and scores as labelled arrays."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import xarray as xr
from pydantic import BaseModel, TypeAdapter

from predvar.analysis.detectors import MEAN
from predvar.analysis.predictions import NONE, SIGNAL
from predvar.api import labels
from predvar.errors import PredvarError
from predvar.settings.data import Points, Subset, ToySet
from predvar.settings.members import Block, Group
from predvar.store import lineage, predictions, scores
from predvar.store.folders import RunFolder
from predvar.store.records import Record
from predvar.wording import suggestion

_POINTS: TypeAdapter[Points] = TypeAdapter(Points)


class _Ensemble(BaseModel):
    """What every format of a table's record says of an ensemble."""

    data: Subset | ToySet
    widths: list[int]
    members: int
    blocks: list[Block]
    swept: dict[str, str] = {}


class _Table(BaseModel):
    """What every format of a table's record says of the table."""

    ensembles: dict[str, _Ensemble]
    groups: dict[str, Group]
    predictions: dict[str, str]
    scores: dict[str, str]
    sets: list[str]

    @property
    def has_several_widths(self) -> bool:
        return any(len(ensemble.widths) > 1 for ensemble in self.ensembles.values())

    def first_part(self, group: str) -> _Ensemble:
        return self.ensembles[self.groups[group].replicates[0][0]]


def read(folder: RunFolder, name: str, points: str) -> xr.Dataset:
    record = lineage.matching_record(folder, f"tables/{name}.csv")
    table, about = _Table.model_validate(record.settings), labels.Labeller(folder, record)
    if points not in (known := table.sets or ["test"]):
        raise PredvarError(f"{name} has no predictions on {points!r}; {suggestion(points, known)}")

    def replicates(group: Group) -> Iterator[xr.Dataset]:
        for parts in group.replicates:
            members = xr.Dataset()
            for part in parts:
                at, by_width = _stored(folder, record, table, part, points)
                if by_width:
                    members.update(
                        _along("width", [_by_model(each, group) for each in by_width], table.has_several_widths)
                    )
            data = table.ensembles[parts[0]].data
            yield about.points(about.outputs(members, data), _POINTS.validate_python(at), data)

    by_ensemble = {label: list(replicates(group)) for label, group in table.groups.items()}
    return _joined(by_ensemble, table, replicated=any(len(each) > 1 for each in by_ensemble.values()))


def read_scores(folder: RunFolder, name: str) -> xr.Dataset:
    record = lineage.matching_record(folder, f"tables/{name}.csv")
    if not (table := _Table.model_validate(record.settings)).scores:
        raise PredvarError(
            f"{name} has no scores in the run {folder.name!r}: only OOD experiments keep them, from predvar 0.2.0 on"
        )

    def replicates(label: str) -> Iterator[xr.Dataset]:
        ensemble, group = table.first_part(label), table.groups[label]
        for parts in group.replicates:
            stored = scores.of_replicate([labels.input_of(folder, record, table.scores[part]) for part in parts], group)
            by_width = [_by_detector(stored, table.sets, width, ensemble.members) for width in ensemble.widths]
            yield _along("width", by_width, table.has_several_widths)

    return _joined({label: list(replicates(label)) for label in table.groups}, table, replicated=True)


def _by_model(stored: xr.Dataset, group: Group) -> xr.Dataset:
    """A variable for each model. Signals are left out, unless the ensemble has nothing else."""
    is_model = stored["form"] != SIGNAL
    shown = stored["construction"].isin([NONE, *group.constructions]) & (is_model | ~is_model.any())
    members = stored["prediction"].isel(model=shown).reset_coords(drop=True).to_dataset("model")
    return members.assign_coords(point=range(members.sizes["point"]), width=int(stored["width"]))


def _by_detector(stored: xr.Dataset, sets: list[str], width: int, members: int) -> xr.Dataset:
    """A variable for each score from all members at this width, and for each that needs no members."""
    whole = ((stored["width"] == width) & (stored["members"] == members)) | (stored["members"] == 0)
    shown, on_sets = stored["score"].isel(detector=whole & (stored["role"] != MEAN)), []
    for key in sets:
        values = shown.values[:, shown["set"].values == key]
        variables = {model: ("point", row) for model, row in zip(shown["model"].values.tolist(), values, strict=True)}
        on_sets.append(xr.Dataset(variables, {"set": key, "point": range(values.shape[1])}))
    return _along("set", on_sets, always=True).assign_coords(width=width)


def _joined(by_ensemble: Mapping[str, list[xr.Dataset]], table: _Table, replicated: bool) -> xr.Dataset:
    ensembles = []
    for label, replicates in by_ensemble.items():
        numbered = [replicate.assign_coords(replicate=number) for number, replicate in enumerate(replicates)]
        whole = _along("replicate", numbered, always=replicated)
        swept = {key: _value(text) for key, text in table.first_part(label).swept.items() if key not in whole.coords}
        ensembles.append(whole.assign_coords({"ensemble": label} | swept))
    return _along("ensemble", ensembles, always=False)


def _stored(folder: RunFolder, record: Record, table: _Table, part: str, points: str) -> tuple[Any, list[xr.Dataset]]:
    """The settings of the points, and one part's predictions at each width."""
    ensemble = table.ensembles[part]
    if file := table.scores.get(part):
        labels.input_of(folder, record, file)
        job = lineage.matching_record(folder, file)
        if not job.settings["with_members"]:
            return job.settings["sets"][points], []
        path = labels.checked(folder, job.outputs, list(job.outputs)[1])
        if not (by_width := predictions.load(path, f"sets/{points}", ensemble.widths)):
            raise PredvarError(
                f"the run {folder.name!r} keeps only the scores of this experiment, which `scores` reads. For its "
                "predictions, build it again with `keep_predictions: true` in its section; that trains nothing"
            )
        return job.settings["sets"][points], by_width
    if file := table.predictions.get(points):
        by_width = predictions.load(labels.input_of(folder, record, file), f"ensembles/{part}", ensemble.widths)
        return lineage.matching_record(folder, file).settings["evaluate"], by_width
    by_width = []
    for width in ensemble.widths:
        blocks = [labels.input_of(folder, record, block.file) for block in ensemble.blocks if block.width == width]
        by_width.append(predictions.of_blocks(blocks, width))
    return record.settings["evaluate"], by_width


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
