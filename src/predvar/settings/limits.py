"""The most that settings may ask for, so that a slip of the finger is refused before it stalls the planner."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from predvar.experiments.experiment import Experiment
from predvar.wording import flatten

MOST_BYTES = 1_000_000
MOST_LEVELS = 20
MOST_VALUES = 100_000
"""These three are of one file, with its aliases written out."""

MOST = {
    "members": 10_000_000,
    "width": 1_000_000,
    "widths": 1_000_000,
    "depth": 250,
    "replicates": 1_000,
    "grid": 2_001,
    "probes": 100_000,
    "points": 100_000,
    "size": 4_096,
    "crop": 4_096,
}
MOST_OF_ANY_COUNT = 10**12
MOST_TRAIN_JOBS = 20_000


def check_sizes(settings: Mapping[str, Any]) -> None:
    """A limit goes by the last part of a key, so it holds in every experiment and in a sweep."""
    for key, given in flatten(settings).items():
        name, is_swept = key.rpartition(".")[2], ".sweep." in key
        most = MOST.get(name, MOST_OF_ANY_COUNT)
        for count in _counts(given, is_swept):
            if count > most and key != "seed":
                raise ValueError(f"{key}: {count:,} is over the limit of {most:,}")


def _counts(given: Any, is_swept: bool) -> Iterable[int]:
    """A sweep's values have not been checked yet, so they may be numbers of any type, or text."""
    if isinstance(given, list):
        for each in given:
            yield from _counts(each, is_swept)
    elif isinstance(given, int) or is_swept:
        with suppress(TypeError, ValueError, OverflowError):
            yield given if isinstance(given, int) else int(float(given))


def check_jobs(experiments: Iterable[Experiment]) -> None:
    jobs = {
        experiment.key: sum(
            each.replicates * len(each.widths) * -(-each.members // each.block)
            for each in experiment.ensembles.values()
        )
        for experiment in experiments
    }
    if sum(jobs.values()) > MOST_TRAIN_JOBS:
        raise ValueError(
            f"{max(jobs, key=jobs.__getitem__)}: the run would have {sum(jobs.values()):,} train jobs, over the limit "
            f"of {MOST_TRAIN_JOBS:,}: raise `block`, or lower `members` or `replicates`"
        )
