"""The fields of a job's record."""

import re
from pathlib import Path
from typing import Any

from predvar.store.migrate.settings import BASELINES_OF_TRAINER, fix_rate

Fields = dict[str, Any]

LACKED = {
    1: ["fingerprints", "seal", "published_report", "conclusion_by_training"],
    2: ["published_report", "conclusion_by_training"],
    3: [],
}
"""What the runs of each format never had, and no migration can give them."""


def record(fields: Fields) -> Fields:
    """The fields of a record of format 1, 2 or 3, with its job's `settings` as today's spec names them."""
    steps = {"train": _train, "score": _score, "decompose": _table, "plot": _plot, "claims": _claims}
    if step := steps.get(fields["stage"]):
        step(fields["settings"], fields)
    return fields | {"lacks": LACKED[fields["format"]]}


def _train(settings: Fields, fields: Fields) -> None:
    """Format 1 has the training among its other settings, and its SGD was always in float32."""
    if fields["format"] > 1:
        fix_rate(settings["training"])
        return
    if "sgd" in settings:
        training = {"trainer": "sgd", "sgd": {"precision": "float32"} | settings.pop("sgd")}
    elif "descent" in settings:
        training = {"trainer": "gd", "descent": {"method": "momentum"} | settings.pop("descent")}
    else:
        training = {"trainer": "linear", "expand": settings.pop("expand", False)}
    settings["training"] = training | {"network": settings.pop("network")}


def _baselines(training: Fields) -> list[str]:
    if training["trainer"] == "sgd" and training["sgd"].get("loss") == "squared_error":
        return ["norm"]
    return BASELINES_OF_TRAINER[training["trainer"]]


def _score(settings: Fields, fields: Fields) -> None:
    fix_rate(settings["ensemble"]["training"])
    settings |= {"baselines": _baselines(settings["ensemble"]["training"]), "with_members": True}


def _table(settings: Fields, fields: Fields) -> None:
    """Formats 1 and 2 kept a file of predictions for each set, and no scores."""
    if not settings.setdefault("scores", {}) and len(settings["predictions"]) > 1:
        settings["sets"] = list(settings["predictions"])
    settings.setdefault("sets", [])
    groups = settings["groups"] = {}
    for name, ensemble in settings["ensembles"].items():
        ensemble.setdefault(
            "blocks", [block for block in map(_block, fields["inputs"]) if f"/{name}/h" in block["file"]]
        )
        ensemble["blocks"].sort(key=lambda block: (block["width"], block["members"]))
        label, training = name.partition(".r")[0], ensemble.get("training", {})
        fix_rate(training)
        trained = training.get("trainer") not in ("linear", "expansion")
        group = {
            "stem": label.removesuffix(_suffix(ensemble.get("swept", {}))),
            "constructions": training.get("constructions", ["plain", "a", "c"]) if trained else ["plain", "a", "c"],
            "baselines": _baselines(training) if settings["scores"] else [],
            "replicates": [],
            "drawn": not ("toy" in ensemble["data"] and name.startswith("control-")),
        }
        groups.setdefault(label, group)["replicates"].append([name])


def _block(file: str) -> Fields:
    width, first, last = map(int, (re.findall(r"/h(\d+)/members-(\d+)-(\d+)\.npz$", file) or [(0, 0, 0)])[0])
    return {"file": file, "width": width, "members": [first, last]}


def _suffix(swept: dict[str, str]) -> str:
    return "".join("-" + re.sub(r"[^\w-]+", "_", text, flags=re.ASCII).strip("_") for text in swept.values())


def _plot(settings: Fields, fields: Fields) -> None:
    """Formats 1 and 2 recorded only each ensemble's title."""
    if not settings.get("about"):
        settings["abridged"] = True
        settings["about"] = {
            name: {"title": title.split(", "), "facts": [], "convolutional": False, "depth": 0, "family": name}
            for name, title in settings["ensembles"].items()
        }
    if settings["kind"] in ("ladder", "ood_size"):
        for name, about in settings["about"].items():
            about["swept"] = list(filter(None, [name.partition("-")[2]]))
    if comparisons := settings.get("comparisons"):
        _claims(comparisons, fields)


def _claims(settings: Fields, fields: Fields) -> None:
    """A row's `key` is its claim, its ensemble, and then its model, its OOD set or both."""
    for row in settings["rows"]:
        if "file" in row:
            row["experiment"] = Path(row.pop("file")).stem
        rest = row["key"].split("/")[2:]
        subject, ood, *_ = ["", *rest, ""] if row["claim"] == "sources_differ" else [*rest, "", ""]
        row |= {"subject": subject, "ood": ood}
