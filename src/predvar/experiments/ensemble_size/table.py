"""The AUROC of each trained model, from fewer members than a replicate has and from several replicates pooled."""

from collections.abc import Iterator

import numpy as np
from jaxtyping import Float

from predvar.analysis import ood, scoring
from predvar.analysis.detectors import LEAST_MEMBERS, VARIANCE, Detector, sizes
from predvar.analysis.metrics import auroc
from predvar.experiments.shared.comparison import labels
from predvar.experiments.shared.replicates import Replicates
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Results, Table


def pooled(variances: Float[np.ndarray, "R n"]) -> scoring.Score:
    """The mean over replicates. Stored scores often tie, and taking one replicate off their sum would break those ties
    by rounding, which differs between processors.
    """
    left_out = [np.delete(variances, replicate, axis=0).mean(axis=0) for replicate in range(len(variances))]
    return scoring.Score(variances.mean(axis=0), np.array(left_out))


def _by_size(replicates: Replicates, detector: Detector, key: str) -> Iterator[tuple[int, ood.Measured]]:
    """For each number of members, the AUROC over as many independent ensembles of that size as there are."""
    for size in sizes(LEAST_MEMBERS, detector.members):
        yield size, replicates.measure("auroc", detector._replace(members=size), key)
    variances, total = [replicates.values(detector, points) for points in ("test", key)], len(replicates.scores)
    for count in sizes(2, total) if total > 1 else ():
        pools = (
            [pooled(each[first : first + count]) for each in variances] for first in range(0, total - count + 1, count)
        )
        yield count * detector.members, ood.over_replicates(auroc, pools, replicates.seed)


def tabulate(spec: TableSpec, results: Results) -> Table:
    rows = []
    for name in spec.groups:
        replicates = Replicates(spec, results, name)
        for detector in (each for each in replicates.detectors() if (each.trainer, each.role) == ("gd", VARIANCE)):
            counts = replicates.counts | {"unconverged": int(replicates.of_members("unconverged", detector).sum())}
            for key in replicates.ood:
                place = {"ensemble": name, "set": key} | labels(detector)
                rows += [
                    place | {"size": size} | result.share() | counts
                    for size, result in _by_size(replicates, detector, key)
                ]
    return Table(rows)
