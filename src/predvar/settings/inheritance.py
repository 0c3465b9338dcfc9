"""What an experiment of the user's does not inherit, since it would undo or defeat what the user wrote."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

from predvar.experiments.registry import KINDS
from predvar.wording import flatten

STAR_TOYS = ("toy_variance", "toy_trained")
TRAINING_SET = ("data.name", "data.train", "data.classes")


def inherited(base: Mapping[str, Any], overrides: Mapping[str, Any], is_preset: bool) -> dict[str, Any]:
    """`base`, a preset or a stored run, made ready for these overrides to be laid over it."""
    settings = deepcopy(dict(base))
    for kind, entry, own in _overridden(settings, overrides):
        written = flatten(own).keys()
        if entry.get("sweep"):
            kept = {} if "sweep" in own else {key: each for key, each in entry["sweep"].items() if key not in written}
            entry["sweep"] = kept or None
        descent = entry.get("descent", {})
        if "descent.momentum" in written and "descent.method" not in written and descent.get("method") != "momentum":
            # Flow has no momentum, and its step means something else.
            descent.pop("step_size", None)
            entry["descent"] = descent | {"method": "momentum"}
        # What a stored run says of these two was the user's own choice.
        if is_preset and any(map(_changes_training_set, written)):
            entry.pop("fresh_data", None)
        if is_preset and kind in STAR_TOYS:
            entry.pop("data", None)
    return settings


def _overridden(
    settings: dict[str, Any], overrides: Mapping[str, Any]
) -> Iterator[tuple[str, dict[str, Any], Mapping[str, Any]]]:
    """The kind, the settings and the overrides of each experiment that has any. A new one starts empty."""
    for kind in KINDS:
        section = overrides.get(kind.name)
        if kind.reuses or not (section and isinstance(section, Mapping)):
            continue
        entries = settings.setdefault(kind.name, {})
        if kind.is_toy:
            yield kind.name, entries, section
            continue
        for name, own in section.items():
            if isinstance(own, Mapping):
                yield kind.name, entries.setdefault(name, {}), own


def _changes_training_set(key: str) -> bool:
    return key in TRAINING_SET or (key.startswith("ensembles.") and key.endswith(".train"))
