"""The AUROC of each trained model, from fewer members than a replicate has and from several replicates pooled."""

from collections.abc import Iterator

import numpy as np
from jaxtyping import Float

from predvar.analysis import ood, scoring
from predvar.analysis.metrics import auroc
from predvar.experiments.shared.replicates import Replicates
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Table
from predvar.stages.score_files import LEAST_MEMBERS, Column, sizes
from predvar.stages.task import Task


def pooled(variances: Float[np.ndarray, "R n"]) -> scoring.Score:
    """The mean over replicates. Stored scores often tie, and taking one replicate off their sum would break those ties
    by rounding, which differs between processors.
    """
    left_out = [np.delete(variances, replicate, axis=0).mean(axis=0) for replicate in range(len(variances))]
    return scoring.Score(variances.mean(axis=0), np.array(left_out))


def _by_size(replicates: Replicates, column: Column, key: str) -> Iterator[tuple[int, ood.Measured]]:
    """For each number of members, the AUROC over as many independent ensembles of that size as there are."""
    for size in sizes(LEAST_MEMBERS, column.members):
        yield size, replicates.measure("auroc", column._replace(members=size), key)
    variances, total = [replicates.values(column, points) for points in ("test", key)], len(replicates.each)
    for count in sizes(2, total) if total > 1 else ():
        pools = (
            [pooled(each[first : first + count]) for each in variances] for first in range(0, total - count + 1, count)
        )
        yield count * column.members, ood.over_replicates(auroc, pools, replicates.seed)


def tabulate(spec: TableSpec, task: Task) -> Table:
    rows = []
    for name in spec.replicates():
        replicates = Replicates(spec, task, name)
        columns = replicates.whole(replicates.ensemble.widths[0])
        for model in (model for model in columns if model.startswith("gd")):
            counts = replicates.counts | {"unconverged": int(replicates.of_members("unconverged", model).sum())}
            for key in replicates.ood:
                for size, found in _by_size(replicates, columns[model], key):
                    rows.append({"ensemble": name, "set": key, "model": model, "size": size} | found.share() | counts)
    return Table(rows)
