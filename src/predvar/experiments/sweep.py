"""An experiment's `sweep`: its ensembles once for each combination of some of its settings."""

import itertools
import json
import math
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from predvar.choices.losses import LOSSES
from predvar.experiments.sections import DataEntry, Ensemble
from predvar.trees import flatten
from predvar.wording import nearest

SHARED = ("data.name", "data.test", "data.features", "ood", "sweep", "keep_predictions", "baselines")
"""All of an experiment's ensembles are evaluated on the same points."""
MOST_COMBINATIONS = 100
NUMBER = re.compile(r"\+?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)

NOUNS = {
    "train": "training points N",
    "width": "width h",
    "batch": "batch size",
    "crop": "crop in pixels",
    "clip": "largest gradient norm",
    "tolerance": "loss tolerance",
    "max_steps": "most steps",
    "sigma_w": "weight scale",
    "sigma_b": "bias scale",
    "scale": "scale of the added function",
}
"""By the last part of a key. Any other key reads well without its underscores."""
PHRASES = {
    "train": "N = {}",
    "width": "h = {}",
    "members": "{} members",
    "replicates": "{} replicates",
    "epochs": "{} epochs",
    "standardise": "standardised by {}",
    "precision": "in {}",
    "scale": "scale {}",
    "parametrisation": "{} parametrisation",
}
VALUES = {
    ("train", "all"): "whole training set",
    ("epochs", "1"): "1 epoch",
    ("standardise", "none"): "not standardised",
    ("standardise", "sphere"): "standardised onto the sphere",
    ("method", "flow"): "gradient flow",
    ("method", "momentum"): "descent with momentum",
} | {("loss", name): loss.title for name, loss in LOSSES.items()}


def ensembles(entry: DataEntry, sweep: Mapping[str, list[Any]], place: str) -> Iterator[tuple[str, Ensemble]]:
    """Each is named after its values, so that adding a value to a sweep retrains nothing."""
    known = [key for key in flatten(entry.model_dump(exclude={"sweep"})) if key not in SHARED]
    for key in sweep:
        if key in SHARED:
            raise ValueError(f"{place}.sweep: all ensembles share {key}, so add an experiment for each of its values")
        if key == "data.classes" and entry.data.features:
            raise ValueError(f"{place}.sweep: with `data.features`, add an experiment for each value of {key}")
        if key not in known:
            raise ValueError(f"{place}.sweep: there is no setting {key!r}; the nearest is {nearest(key, known)!r}")
    if math.prod(map(len, sweep.values())) > MOST_COMBINATIONS:
        raise ValueError(f"{place}.sweep: over the limit of {MOST_COMBINATIONS} combinations")
    names = set()
    for values in itertools.product(*sweep.values()):
        chosen = dict(zip(sweep, values, strict=True))
        swept = {key: value if isinstance(value, str) else json.dumps(value) for key, value in chosen.items()}
        suffix = suffix_of(swept)
        if suffix in names:
            raise ValueError(f"{place}.sweep: two combinations would both be named {suffix[1:]!r}")
        names.add(suffix)
        for name, ensemble in _with(entry, chosen, place).resolve().items():
            yield name + suffix, ensemble._replace(swept=swept, stem=name)


def suffix_of(swept: Mapping[str, str]) -> str:
    """What a sweep adds to an ensemble's name."""
    return "".join("-" + re.sub(r"[^\w-]+", "_", text, flags=re.ASCII).strip("_") for text in swept.values())


def _with(entry: DataEntry, values: Mapping[str, Any], place: str) -> DataEntry:
    settings = entry.model_dump(exclude={"sweep"})
    for key, value in values.items():
        *sections, last = key.split(".")
        section = settings
        for name in sections:
            section = section[name]
        section[last] = value
    try:
        return type(entry).model_validate(settings)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        raise ValueError(f"{place}.sweep: with {dict(values)}: {key}: {fault['msg']}") from None


def noun(key: str) -> str:
    """What an axis calls a setting."""
    last = key.rpartition(".")[2]
    return NOUNS.get(last, last.replace("_", " "))


def phrase(key: str, value: object) -> str:
    """A setting with its value, in words: "standardised by image"."""
    last, text = key.rpartition(".")[2], str(value)
    if (last, text) in VALUES:
        return VALUES[last, text]
    if text in ("true", "false"):
        return f"{'with' if text == 'true' else 'without'} {noun(key)}"
    return PHRASES[last].format(text) if last in PHRASES else f"{noun(key)} {text}"


def axis(swept: Collection[Mapping[str, str]]) -> str | None:
    """The key that a figure is drawn against: of those whose values are all numbers, the one with the most."""
    values = {key: {each[key] for each in swept} for key in next(iter(swept))}
    numeric = [key for key, texts in values.items() if len(texts) > 1 and all(map(NUMBER.fullmatch, texts))]
    return max(numeric, key=lambda key: len(values[key]), default=None)
