"""A run's stored config.yaml."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from predvar.errors import PredvarError

FORMAT = 4

BASELINES_OF_TRAINER = {
    "linear": ["limit", "norm"],
    "expansion": ["norm"],
    "gd": ["gp", "norm"],
    "sgd": ["entropy", "norm", "mutual_information", "max_probability"],
}
"""The baselines that formats 1 to 3 scored. The entropies needed the cross-entropy, as they do today."""
TRAINERS_OF_KIND = {
    "ood_width": ["linear"],
    "ood_size": ["expansion"],
    "ood_trained": ["gd"],
    "ood_sgd": ["sgd"],
    "ladder": ["gd", "sgd"],
}


def config(stored: dict[str, Any]) -> dict[str, Any]:
    """The settings in today's format. An earlier one may lack keys whose defaults have changed since."""
    if stored["format"] == FORMAT:
        return stored
    steps = {1: _from_format_1, 2: _from_format_2, 3: _from_format_3}
    if stored["format"] not in list(steps):
        raise PredvarError(f"format: {stored['format']!r} is not known, so a newer predvar wrote this; upgrade")
    settings = deepcopy(stored)
    try:
        for version, step in steps.items():
            if version >= stored["format"]:
                step(settings)
    except (AttributeError, TypeError) as error:
        raise PredvarError(f"format: is {stored['format']}, but these are not settings as a run stored them") from error
    return settings | {"format": FORMAT}


def _entries(config: dict[str, Any], *kinds: str) -> list[dict[str, Any]]:
    found = [[config.get(kind)] if kind.startswith("toy_") else config.get(kind, {}).values() for kind in kinds]
    return [entry for of_kind in found for entry in of_kind if entry]


def _from_format_3(config: dict[str, Any]) -> None:
    for kind, trainers in TRAINERS_OF_KIND.items():
        baselines = dict.fromkeys(name for trainer in trainers for name in BASELINES_OF_TRAINER[trainer])
        for entry in _entries(config, kind):
            entry.setdefault("baselines", list(baselines))
    for entry in _entries(config, "ood_sgd"):
        sweep = entry.get("sweep") or {}
        if not sweep.keys() & {"sgd.optimiser", "network.parametrisation"}:
            fix_rate(entry, sweep.get("sgd.loss", ()))


def fix_rate(training: dict[str, Any], swept_losses: Iterable[str] = ()) -> None:
    """Write out `learning_rate: auto` on the squared error, which formats 1 to 3 did not clip."""
    sgd, is_standard = training.get("sgd", {}), training.get("network", {}).get("parametrisation") != "ntk"
    is_auto = (sgd.get("optimiser"), sgd.get("learning_rate")) == ("sgd", "auto")
    if is_auto and is_standard and "squared_error" in (sgd.get("loss"), *swept_losses):
        sgd["learning_rate"] = 0.02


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
