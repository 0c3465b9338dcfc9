"""Intervals for the detectors that only users bring: single models, ready scores, and ensembles of two."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from predvar.analysis import ood
from predvar.analysis.detectors import LEAST_MEMBERS
from predvar.analysis.estimates import Estimate


def paired(measured: ood.Measured, reference: ood.Measured) -> ood.Measured:
    """The difference. A metric without members or replicates is the same for each of the other's."""
    replicates, members = np.maximum(measured.left_out.shape, reference.left_out.shape)

    def broadcast(side: ood.Measured) -> ood.Measured:
        return ood.Measured(
            np.broadcast_to(side.values, replicates),
            np.broadcast_to(side.left_out if side.left_out.size else side.values[:, None], (replicates, members)),
            np.broadcast_to(side.resampled, (replicates, side.resampled.shape[1])),
            side.points,
        )

    return broadcast(measured) - broadcast(reference)


def at_level(measured: ood.Measured, level: float = 0.95) -> ood.Measured:
    """`measured`, with an error that gives an interval of this level even if it rests on two or three trainings."""
    replicates, members = measured.left_out.shape
    if members >= LEAST_MEMBERS or replicates >= ood.FEW_REPLICATES or max(replicates, members) < 2:
        return measured
    return _OfFew(measured.values, measured.left_out, measured.resampled, measured.points, level)


@dataclass(frozen=True)
class _OfFew(ood.Measured):
    """So few values often agree by chance, and Satterthwaite's degrees of freedom then trust them too much.

    So each part of the error is weighted by its own Student quantile, as in Banerjee's interval.
    """

    level: float

    def estimate(self) -> Estimate:
        estimate, dof = super().estimate(), max(self.points - 1, 1)
        count = max(len(self.values), 2)
        over_trainings = (self.values if len(self.values) > 1 else self.left_out).var() / (count - 1)
        quantile = (1 + self.level) / 2
        weight = (stdtrit(count - 1, quantile) / stdtrit(dof, quantile)) ** 2
        return estimate._replace(se=float(np.sqrt(estimate.se**2 + (weight - 1) * over_trainings)), dof=dof)

    def share(self) -> dict[str, float]:
        """At 0 or 1, Wilson's interval counts only the points, so it is widened to Student's."""
        share = super().share()
        if 0 < share["value"] < 1:
            return share
        low, high = np.clip(self.estimate().interval(), 0, 1)
        return share | {"low": min(share["low"], low), "high": max(share["high"], high)}
