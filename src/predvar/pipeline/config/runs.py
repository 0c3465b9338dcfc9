"""From a preset, a stored run and the user's overrides to the checked settings of one run."""

import difflib
import re
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from predvar.errors import PredvarError
from predvar.pipeline.config.reading import read_file
from predvar.pipeline.config.schema import PRESETS, Config, is_section, keys_of, types_at
from predvar.settings.gd import GdTraining
from predvar.store import config as stored_config
from predvar.store.folders import REFERENCE, WORKFLOW, RunFolder, existing_run
from predvar.trees import differences, flatten
from predvar.wording import nearest, some

FREE_KEYS = ("run", "plot", "compute", "require_all", "reuse")
"""Settings that ask for no other numbers, so a preset's own run may override them."""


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
    other numbers, `run=NAME` goes on from the settings which that run stored. A run that reuses another and names no
    preset has that run's settings in place of a preset's.
    """
    run = validate({"run": overrides["run"]}).run if "run" in overrides else None
    if run is None and overrides.get("preset") in PRESETS:
        run = overrides["preset"]
    if run and (run.lower().partition("-")[0] == REFERENCE or RunFolder(run, root).is_published):
        raise PredvarError(
            f"run: {REFERENCE!r} and names that start with '{REFERENCE}-' are reserved for published runs, "
            "so choose another"
        )
    afresh = from_file and not overrides.keys() <= {"preset", *FREE_KEYS}
    earlier = None
    if run and RunFolder(run, root).config.exists():
        # A preset, or a file that describes the run, also mends its stored settings.
        with suppress(PredvarError) if afresh or run in PRESETS else nullcontext():
            earlier = stored(RunFolder(run, root))
    if earlier and run in PRESETS and earlier.preset != run:
        raise PredvarError(
            f"run: {run!r} is a preset's name, but holds a run of the preset {earlier.preset!r}, which a build would "
            f"overwrite: give results/{run} and figures/{run} another name"
        )
    owner = run if run in PRESETS else earlier.preset if earlier else None
    reused = _reused_settings(overrides, earlier, root)
    name = overrides.get("preset", owner or (reused.preset if reused else "default"))
    base = preset(name)
    if owner and name != owner:
        raise PredvarError(f"run: {run!r} belongs to the preset {owner!r}; for {name!r}, choose another run name")
    if run is None or run in PRESETS:
        start = base
    elif earlier and not afresh:
        start = earlier.plain()
    else:
        start = reused.plain() if reused and reused.preset == name else base
    config = validate(_without_spent_nulls(merge(start, overrides), base))
    _refuse_conflicts(config, overrides)
    if config.reuse == config.run:
        raise PredvarError("reuse: names the run itself, whose results are used anyway")
    if config.reuse and not (earlier and earlier.reuse == config.reuse):
        existing_run(config.reuse, root)
    if config.run == config.preset and (changed := numerical_differences(validate(base), config)):
        raise PredvarError(
            f"{some(changed)}: overriding this would overwrite the run {config.run!r} with other numbers. "
            "Give the run a name of its own: add `run: NAME` to the config file, or run=NAME after --config"
        )
    return config


def _reused_settings(overrides: Mapping[str, Any], earlier: Config | None, root: Path) -> Config | None:
    """The settings of the run that `reuse` names, unless a preset is named too.

    A run keeps what it has taken, so if the reused run has been deleted since, the run's own settings stand in.
    """
    name = validate({"reuse": overrides.get("reuse")}).reuse
    if name is None or "preset" in overrides or name == overrides.get("run"):
        return None
    if earlier and earlier.reuse == name and not RunFolder(name, root).config.exists():
        return earlier
    return stored(RunFolder(name, root))


def _refuse_conflicts(config: Config, overrides: Mapping[str, Any]) -> None:
    """Refuse a value of the user's that an inherited one would leave without effect."""
    given = flatten(overrides)
    for experiment in config.experiments().values():
        place = experiment.trained_as
        own = {key.removeprefix(f"{place}.") for key in given if key.startswith(f"{place}.") and given[key] is not None}
        for key in getattr(experiment.entry, "sweep", None) or ():
            if key in own and f"sweep.{key}" not in own:
                raise PredvarError(
                    f"{place}.{key}: has no effect, since this experiment sweeps it: also set `sweep: {{{key}: null}}`"
                )
        trainings = [ensemble.training for ensemble in experiment.ensembles.values()]
        flows = all(isinstance(each, GdTraining) and each.descent.method == "flow" for each in trainings)
        if flows and own & {"descent.momentum", "sweep.descent.momentum"} and "descent.method" not in own:
            raise PredvarError(
                f"{place}.descent.momentum: has no effect, since the method is flow: also set "
                "`descent: {method: momentum, step_size: 1}`"
            )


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
        return validate(stored_config.opened(settings) | {"run": folder.name})
    except PredvarError as error:
        cause = str(error).removeprefix(f"{folder.config}: ")
        raise PredvarError(
            f"{folder.config}: {cause}\nTo write it anew, run again with the run's --configfile."
        ) from None


def store(config: Config, folder: RunFolder) -> None:
    """Keep the resolved settings with the run."""
    stored_config.write(folder, config.plain())


def numerical_differences(a: Config, b: Config) -> list[str]:
    """The keys at which two configs ask for different numbers."""
    changed = differences(a.plain(), b.plain())
    return [key for key in changed if key.split(".")[0] not in FREE_KEYS and not key.endswith(".keep_predictions")]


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
        return ".".join(place), f"unknown key; {_instead_of(place)}"
    key = re.split(r"\.(?:[\w-]*\[|constrained-)", ".".join(place))[0]
    if fault["type"] == "missing":
        return key, "this key is required"
    if fault["type"] == "less_than_equal":
        return key, f"{fault['input']} is over the limit of {fault['ctx']['le']:,}"
    if fault["type"] == "string_pattern_mismatch":
        return key, f"a name holds only letters, digits, _ and -, not {fault['input']!r}"
    if fault["type"] == "model_type" and fault["input"] is None:
        return key, "null removes an entry, but there is none of that name"
    if fault["type"] in ("model_type", "dict_type"):
        return key, f"should be a mapping of keys to values, not {fault['input']!r}"
    text = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return key, text if isinstance(fault["input"], Mapping) else f"{text} (got {fault['input']!r})"


def _instead_of(place: list[str]) -> str:
    """What to write for an unknown key: its right place, a key that is spelt like it, or else all that there are."""

    def keys_at(*path: str) -> list[str]:
        return [key for option in types_at(path) if is_section(option) for key in keys_of(option)]

    *section, key = place
    if key in keys_at(*section, "ensembles", "any"):
        return f"it belongs to one ensemble, as in `ensembles: {{mlp: {{{key}: ...}}}}`"
    keys = keys_at(*section)
    if near := difflib.get_close_matches(key.lower(), keys, n=1, cutoff=0.7):
        return f"the nearest valid one is {near[0]!r}"
    return f"the keys here are {', '.join(keys)}"
