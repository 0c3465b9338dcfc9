"""From a preset, a stored run and the user's overrides to the checked settings of one run."""

import re
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from predvar.errors import PredvarError
from predvar.settings.inheritance import inherited
from predvar.settings.reading import read_file
from predvar.settings.schema import PRESETS, Config, is_section, types_at
from predvar.store.folders import REFERENCE, WORKFLOW, RunFolder, existing_run, write_text
from predvar.wording import differences, nearest, some

FREE_KEYS = ("run", "plot", "compute", "require_all")
"""Settings that ask for no other numbers, so a preset's own run may override them."""


def is_of_preset(folder: RunFolder) -> bool:
    """Whether this is a preset's own run. A user may have a run named `study`, so its settings decide."""
    if folder.name != "study":
        return folder.name in PRESETS
    try:
        return stored(folder).preset == folder.name
    except PredvarError:
        return False


def merge(base: Any, override: Any) -> Any:
    """Mappings merge key by key, anything else replaces, and null removes."""
    if not isinstance(override, Mapping):
        return override
    merged = dict(base) if isinstance(base, Mapping) else {}
    for key, value in override.items():
        if value is None and key in merged:
            del merged[key]
        else:
            merged[key] = merge(merged.get(key), value)
    return merged


def preset(name: Any) -> dict[str, Any]:
    """`default.yaml`, with another preset's differences laid over it."""
    if name not in PRESETS:
        raise PredvarError(f"preset: there is no preset {name!r}; the nearest is {nearest(str(name), PRESETS)!r}")
    default = read_file(WORKFLOW / "config/default.yaml")
    return merge(default, read_file(WORKFLOW / f"config/{name}.yaml")) | {"preset": name, "run": name}


def resolve(overrides: Mapping[str, Any], from_file: bool = False, root: Path = Path()) -> Config:
    """The settings for one call of the workflow.

    A config file describes a run afresh, on top of its preset. Without one, or with one that asks for no
    other numbers, `run=NAME` goes on from the settings which that run stored.
    """
    run = validate({"run": overrides["run"]}).run if "run" in overrides else None
    if run is None and overrides.get("preset") in PRESETS:
        run = overrides["preset"]
    if run and RunFolder(run).is_published:
        raise PredvarError(
            f"run: {REFERENCE!r} and names that start with '{REFERENCE}-' are reserved for published runs, "
            "so choose another"
        )
    afresh = from_file and not overrides.keys() <= {"preset", *FREE_KEYS}
    earlier, of_preset = None, run and is_of_preset(RunFolder(run, root))
    if run and not of_preset and RunFolder(run, root).config.exists():
        # A file that describes the run also mends its stored settings.
        with suppress(PredvarError) if afresh else nullcontext():
            earlier = stored(RunFolder(run, root))
    owner = earlier.preset if earlier else run if of_preset else None
    name = overrides.get("preset", owner or "default")
    base = preset(name)
    if owner and name != owner:
        raise PredvarError(f"run: {run!r} belongs to the preset {owner!r}; for {name!r}, choose another run name")
    if earlier and not afresh:
        start = inherited(earlier.plain(), overrides, is_preset=False)
    else:
        start = inherited(base, overrides, is_preset=True)
    config = validate(_without_spent_nulls(merge(start, overrides), base))
    if config.run == config.preset and (changed := numerical_differences(validate(base), config)):
        raise PredvarError(
            f"{some(changed)}: overriding this would overwrite the run {config.run!r} with other numbers. "
            "Give the run a name of its own: add `run: NAME` to the config file, or run=NAME after --config"
        )
    return config


def _without_spent_nulls(settings: Any, preset: Any) -> Any:
    """A stored run already lacks what an earlier `null` removed, and the same command must work again."""
    if not (isinstance(settings, Mapping) and isinstance(preset, Mapping)):
        return settings
    return {
        key: _without_spent_nulls(value, preset.get(key))
        for key, value in settings.items()
        if value is not None or key not in preset
    }


def stored(folder: RunFolder) -> Config:
    """The settings that a run was last built with."""
    existing_run(folder.name, folder.root)
    if not folder.config.is_file():
        raise PredvarError(f"{folder.config}: no such file, so there is no run {folder.name!r} in this folder")
    try:
        settings = read_file(folder.config)
        if "format" not in settings:
            raise PredvarError("format: missing, so the file is incomplete")
        return validate(settings | {"run": folder.name})
    except PredvarError as error:
        cause = str(error).removeprefix(f"{folder.config}: ")
        raise PredvarError(
            f"{folder.config}: {cause}\nTo write it anew, run again with the run's --configfile."
        ) from None


def store(config: Config, folder: RunFolder) -> None:
    """Keep the resolved settings with the run. The version comes last, so a cut file is noticed."""
    settings = config.plain()
    settings["format"] = settings.pop("format")
    write_text(folder.config, yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, width=110))


def numerical_differences(a: Config, b: Config) -> list[str]:
    """The keys at which two configs ask for different numbers."""
    return [key for key in differences(a.plain(), b.plain()) if key.split(".")[0] not in FREE_KEYS]


def validate(settings: Mapping[str, Any]) -> Config:
    """Check settings, naming each faulty key."""
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        faults: dict[str, str] = {}
        # A misspelt key also leaves the right one missing, so unknown keys go first.
        for fault in sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden"):
            faults.setdefault(*_explain(fault))
        raise PredvarError("\n".join(f"{key}: {text}" if key else text for key, text in faults.items())) from None


def _explain(fault: Any) -> tuple[str, str]:
    # Pydantic also lists the branches of a union in the location; those are no keys.
    place = [str(part) for part in fault["loc"]]
    if fault["type"] == "extra_forbidden":
        keys = [key for option in types_at(place[:-1]) if is_section(option) for key in option.model_fields]
        advice = f"; the nearest valid one is {nearest(place[-1], keys)!r}" if keys else ""
        return ".".join(place), f"unknown key{advice}"
    key = re.split(r"\.(?:[\w-]*\[|constrained-)", ".".join(place))[0]
    if fault["type"] == "missing":
        return key, "this key is required"
    if fault["type"] == "string_pattern_mismatch":
        return key, f"a name holds only letters, digits, _ and -, not {fault['input']!r}"
    if fault["type"] == "model_type" and fault["input"] is None:
        return key, "null removes an entry, but there is none of that name"
    if fault["type"] in ("model_type", "dict_type"):
        return key, f"should be a mapping of keys to values, not {fault['input']!r}"
    text = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return key, text if isinstance(fault["input"], Mapping) else f"{text} (got {fault['input']!r})"
