"""An experiment's `sweep`: its ensembles once for each combination of some of its settings."""

import itertools
import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from predvar.experiments.sections import DetectionEntry, Ensemble
from predvar.wording import flatten, nearest

SHARED = ("data.name", "data.test", "ood", "sweep", "keep_predictions")
"""All of an experiment's ensembles are evaluated on the same points."""
MOST_COMBINATIONS = 100


def ensembles(entry: DetectionEntry, sweep: Mapping[str, list[Any]], place: str) -> Iterator[tuple[str, Ensemble]]:
    """Each is named after its values, so that adding a value to a sweep retrains nothing."""
    known = [key for key in flatten(entry.model_dump(exclude={"sweep"})) if key not in SHARED]
    for key in sweep:
        if key in SHARED:
            raise ValueError(f"{place}.sweep: all ensembles share {key}, so add an experiment for each of its values")
        if key not in known:
            raise ValueError(f"{place}.sweep: there is no setting {key!r}; the nearest is {nearest(key, known)!r}")
    if math.prod(map(len, sweep.values())) > MOST_COMBINATIONS:
        raise ValueError(f"{place}.sweep: over the limit of {MOST_COMBINATIONS} combinations")
    names = set()
    for values in itertools.product(*sweep.values()):
        chosen = dict(zip(sweep, values, strict=True))
        swept = {key: value if isinstance(value, str) else json.dumps(value) for key, value in chosen.items()}
        suffix = "".join("-" + re.sub(r"[^\w-]+", "_", text, flags=re.ASCII).strip("_") for text in swept.values())
        if suffix in names:
            raise ValueError(f"{place}.sweep: two combinations would both be named {suffix[1:]!r}")
        names.add(suffix)
        for name, ensemble in _with(entry, chosen, place).resolve().items():
            yield name + suffix, ensemble._replace(swept=swept)


def _with(entry: DetectionEntry, values: Mapping[str, Any], place: str) -> DetectionEntry:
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
