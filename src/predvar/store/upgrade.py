"""All that the files of earlier releases need. It is applied on reading, and changes no file.

tests/released/ has a run of each release.
"""

import warnings
from collections import defaultdict
from copy import deepcopy
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from predvar.errors import PredvarError
from predvar.settings.data import PrepareSpec
from predvar.settings.present import ClaimsSpec, PlotSpec
from predvar.store import raw, records
from predvar.store.folders import RunFolder
from predvar.store.records import Record

if TYPE_CHECKING:
    import pandas as pd

    from predvar.stages.pools import Pool

CONFIG_FORMAT = 3


def settings(stored: dict[str, Any]) -> dict[str, Any]:
    """A stored config.yaml in today's format. An earlier one may lack keys whose defaults have changed since."""
    if stored["format"] == CONFIG_FORMAT:
        return stored
    if stored["format"] not in (1, 2):
        raise PredvarError(f"format: {stored['format']!r} is not known, so a newer predvar wrote this; upgrade")
    config = deepcopy(stored)
    try:
        if stored["format"] == 1:
            _from_format_1(config)
        _from_format_2(config)
    except (AttributeError, TypeError) as error:
        raise PredvarError(f"format: is {stored['format']}, but these are not settings as a run stored them") from error
    return config | {"format": CONFIG_FORMAT}


def _entries(config: dict[str, Any], *kinds: str) -> list[dict[str, Any]]:
    found = [[config.get(kind)] if kind.startswith("toy_") else config.get(kind, {}).values() for kind in kinds]
    return [entry for of_kind in found for entry in of_kind if entry]


def _from_format_2(config: dict[str, Any]) -> None:
    for entry in _entries(config, "ood_width"):
        entry.setdefault("ridge", 0.0)
    for entry in _entries(config, "survival"):
        entry.setdefault("shared_draws", 1)


def _from_format_1(config: dict[str, Any]) -> None:
    for entry in _entries(config, "toy_variance", "toy_trained"):
        entry.setdefault("data", "star")
    for entry in _entries(config, "toy_trained", "survival", "ood_trained"):
        entry.setdefault("descent", {}).setdefault("method", "momentum")
    for entry in _entries(config, "survival"):
        for ensemble in entry.get("ensembles", {}).values():
            ensemble.setdefault("constructions", ["c"])
    for entry in _entries(config, "ood_sgd"):
        entry.setdefault("sgd", {}).setdefault("precision", "float32")
    for entry in _entries(config, "width_scaling"):
        # The first network stood beside `ensembles`, and was named after its kind.
        if first := {key: entry.pop(key) for key in ("network", "widths", "members", "block") if key in entry}:
            entry["ensembles"] = {first.get("network", {}).get("kind", "mlp"): first} | entry.get("ensembles", {})


def training(record: Record) -> dict[str, Any]:
    """How a train job trained. Format 1 has that among its other settings, and its SGD was always in float32."""
    if record.format > 1:
        return record.settings["training"]
    if "sgd" in record.settings:
        return {"sgd": {"precision": "float32"} | record.settings["sgd"]}
    return {"descent": {"method": "momentum"} | record.settings["descent"]} if "descent" in record.settings else {}


def has_fingerprints(record: Record) -> bool:
    """Whether the evidence of this record's run holds them. If not, a published run does not keep its evidence."""
    return record.format > 1


def is_sealed(record: Record) -> bool:
    """Whether a published run with this record has one for its config.yaml too."""
    return record.format > 1


def publishes_report(record: Record) -> bool:
    """Whether a published run keeps the report that this record describes."""
    return record.format > 2


def concludes_by_training(record: Record) -> bool:
    """Whether the claims job of this record drew a conclusion for each kind of training, or one for all."""
    return record.format > 2


def claims_spec(spec: ClaimsSpec, record: Record) -> ClaimsSpec:
    """The spec under which today's rules draw the conclusions that this record's job drew."""
    if concludes_by_training(record):
        return spec
    return spec.model_copy(update={"rows": [row.model_copy(update={"training": ""}) for row in spec.rows]})


def sets_of(record: Record) -> list[str]:
    """Those that a table was made from. Before scores were kept, each had a file of predictions."""
    return record.settings.get("sets") or list(record.settings.get("predictions", ()))


def table(rows: "pd.DataFrame", spec: PlotSpec) -> "pd.DataFrame":
    """With the columns that today's figure needs. These kinds once had a single model or ensemble."""
    if spec.kind == "survival" and "model" not in rows:
        return rows.assign(model="gd_c")
    if spec.kind == "width_scaling" and "ensemble" not in rows:
        return rows.assign(ensemble=next(iter(spec.ensembles)), wide_enough=True)
    if spec.kind == "erasure" and "ensemble" not in rows:
        return rows.assign(ensemble=next(iter(spec.ensembles)))
    return rows


def claims(rows: "pd.DataFrame", folder: RunFolder) -> "pd.DataFrame":
    """With the columns `experiment`, `ensemble`, `training` and `caution`, for which older runs have only prose."""
    if "experiment" in rows:
        return rows
    found = records.RunRecords(folder).by_output
    about = {row["setting"]: (Path(row["file"]).stem, row["ensemble"]) for row in found["claims.csv"].settings["rows"]}
    trained = {tuple(key.split("/")[1:3]): record for key, record in found.items() if record.stage == "train"}
    places = [about[setting] for setting in rows["setting"]]
    parts = rows["statistic"].str.removesuffix("members)").str.partition(" (includes ")
    return rows.assign(
        statistic=parts[0],
        experiment=[experiment for experiment, _ in places],
        ensemble=[ensemble for _, ensemble in places],
        training=[_label(training(trained[place])) if place in trained else "" for place in places],
        caution=[f"{doubt}members" if doubt else "" for doubt in parts[2]],
    )


def _label(trained: dict[str, Any]) -> str:
    if "sgd" in trained:
        return "sgd_cross_entropy"
    return trained["descent"]["method"] if "descent" in trained else "linear"


def prepared_set(pool: "Pool", spec: PrepareSpec, folder: RunFolder) -> "Pool":
    """With each example's row. Format 1 has none, so they are looked up in the raw data by content."""
    if pool.rows is not None:
        return pool
    if spec.path:
        spec = spec.model_copy(update={"path": str(folder.root / Path(spec.path).expanduser())})
    places = defaultdict(list)
    if source := raw.locate(spec):
        stage = import_module("predvar.stages.prepare_own" if spec.path or spec.like else "predvar.stages.prepare")
        whole = stage.examples(spec, source.files, pool.layout if spec.like else None)
        for example, target, row in zip(whole.x, whole.y, whole.rows, strict=True):
            places[example.tobytes(), target.tobytes()].append(row)
    try:
        rows = [places[x.tobytes(), y.tobytes()].pop(0) for x, y in zip(pool.x, pool.y, strict=True)]
    except IndexError:
        warnings.warn(f"The points have no `row`: the raw data of {spec.name} is missing or has changed.", stacklevel=1)
        return pool
    return pool._replace(rows=np.array(rows))
