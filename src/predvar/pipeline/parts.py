"""Which score jobs one replicate needs, given the scores that are already kept.

A replicate starts as one part, with all of its constructions and baselines. What is asked for later becomes a further
part, so adding a construction trains only that one, and a baseline that needs no members trains nothing.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from predvar.analysis.scoring import BASELINES
from predvar.choices.constructions import PLAIN
from predvar.settings.members import ScoreSpec, TrainSpec
from predvar.store import records
from predvar.store.folders import RunFolder
from predvar.trees import differences


class Part(NamedTuple):
    """What one job scores. `name` is that of its files, such as `mlp.r1` or `mlp.r1+prior`."""

    name: str
    constructions: tuple[str, ...]
    baselines: list[str]
    has_weights: bool = True


def replicate_name(ensemble: str, replicate: int) -> str:
    """Replicate 0 has the ensemble's own name. No name in a config holds a full stop or a plus sign."""
    return f"{ensemble}.r{replicate}" if replicate else ensemble


def kept_parts(folders: Iterable[RunFolder], home: str, name: str, asked: TrainSpec) -> Iterator[Part]:
    """The recorded parts of a replicate that differ from `asked` in their constructions alone, or in their sizes."""
    for folder in folders:
        scores = folder.records / "scores" / home
        for path in sorted([*scores.glob(f"{name}.npz.json"), *scores.glob(f"{name}+*.npz.json")]):
            record = None
            with suppress(records.CorruptRecord):
                record = records.read(path)
            if record and _is_alike(record.settings["ensemble"], asked.plain()):
                spec = ScoreSpec.model_validate(record.settings)
                constructions = spec.ensemble.training.constructions if spec.with_members else ()
                has_weights = all(folder.path(block.file).exists() for block in spec.ensemble.blocks)
                yield Part(path.name.removesuffix(".npz.json"), constructions, spec.baselines, has_weights)


def _is_alike(recorded: dict, asked: dict) -> bool:
    keys = ("data", "training", "seed")
    changed = differences(*({key: settings[key] for key in keys} for settings in (recorded, asked)))
    return set(changed) <= {"training.constructions"}


def parts(name: str, constructions: Sequence[str], baselines: Sequence[str], kept: Iterable[Part]) -> list[Part]:
    """The parts that give these constructions and baselines. Where two have the plain members, the later counts."""
    by_name: dict[str, Part] = {}
    for part in kept:
        by_name.setdefault(part.name, part)

    def in_order() -> list[Part]:
        return sorted(
            by_name.values(), key=lambda part: (part.name != name, len(_of_members(part.baselines)), part.name)
        )

    def holder(construction: str) -> Part | None:
        return next((part for part in reversed(in_order()) if construction in part.constructions), None)

    missing, of_plain = [each for each in constructions if not holder(each)], _of_members(baselines)
    if (plain := holder(PLAIN.name)) and not set(of_plain) <= set(plain.baselines):
        if plain.has_weights:
            by_name[plain.name] = plain._replace(baselines=_united(plain.baselines, of_plain))
        else:
            missing, of_plain = [PLAIN.name, *missing], _united(_of_members(plain.baselines), of_plain)
    scored = {baseline for part in by_name.values() for baseline in part.baselines}
    memberless = [each for each in baselines if each not in scored and not BASELINES[each].needs_members]
    of_new_part = of_plain if PLAIN.name in missing else []
    if missing and name not in by_name:
        by_name[name] = Part(name, tuple(missing), [each for each in baselines if each in (*of_new_part, *memberless)])
    else:
        if missing:
            added = "+".join([name, *missing])
            by_name[added] = Part(added, tuple(missing), of_new_part)
        if memberless:
            earlier = by_name.get(added := f"{name}+baselines", Part(added, (), []))
            by_name[added] = earlier._replace(baselines=_united(earlier.baselines, memberless))

    needed = [holder(construction) for construction in constructions]
    wanted = set(baselines) - set(_of_members(baselines))
    return [part for part in in_order() if part in needed or not wanted.isdisjoint(part.baselines)]


def _of_members(baselines: Iterable[str]) -> list[str]:
    return [name for name in baselines if name in BASELINES and BASELINES[name].needs_members]


def _united(first: Iterable[str], second: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*first, *second]))
