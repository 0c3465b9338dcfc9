"""The AUROC of each trained model, from fewer members than a replicate has and from several replicates pooled."""

from collections.abc import Iterator

import numpy as np

from predvar.analysis import ood, scoring
from predvar.settings.members import TableSpec
from predvar.stages import results
from predvar.stages.decompose import Table
from predvar.stages.task import Task

LEAST_MEMBERS = 3
"""An interval that leaves one member out needs this many."""


def sizes(least: int, most: int) -> list[int]:
    """From `least` by doubling, and then `most`."""
    doubled = [least * 2**power for power in range(most.bit_length())]
    return [size for size in doubled if size < most] + [most]


def scores(replicates: list[np.ndarray]) -> Iterator[tuple[int, list[scoring.Score]]]:
    """For each number of members, the scores of as many independent ensembles of that size as there are."""
    members = len(replicates[0])
    for size in sizes(LEAST_MEMBERS, members):
        yield size, [scoring.variance(predictions[:size]) for predictions in replicates]
    if len(replicates) > 1:
        variances = np.stack([scoring.variance(predictions).value for predictions in replicates])
        for count in sizes(2, len(replicates)):
            groups = (variances[first : first + count] for first in range(0, len(replicates) - count + 1, count))
            yield count * members, [scoring.of_mean(lambda mean: mean, group) for group in groups]


def tabulate(spec: TableSpec, task: Task) -> Table:
    rows = []
    for name, replicates in spec.replicates().items():
        stored = {key: [results.trained(spec, task, each, key) for each in replicates] for key in spec.predictions}
        tests = stored.pop("test")
        counts = {"members": spec.ensembles[name].members, "replicates": len(replicates)}
        for model in (model for model in tests[0].predictions if model.startswith("gd")):
            familiar = dict(scores([test.predictions[model] for test in tests]))
            unconverged = sum(int(test.unconverged[model].sum()) for test in tests)
            for key, others in stored.items():
                for size, unfamiliar in scores([other.predictions[model] for other in others]):
                    auroc = ood.over_replicates(ood.auroc, zip(familiar[size], unfamiliar, strict=True), spec.seed)
                    place = {"ensemble": name, "set": key, "model": model, "size": size}
                    rows.append(place | auroc.share() | counts | {"unconverged": unconverged})
    return Table(rows)
