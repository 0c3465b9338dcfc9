"""What training keeps of a linear ensemble, and what it erases. Members are paired with their linear twins."""

import math

import numpy as np
from jaxtyping import Float

from predvar.analysis.decomposition import variance_shares
from predvar.analysis.estimates import Estimate, mean, of_means

Predictions = Float[np.ndarray, "M n C"]
PerMember = Float[np.ndarray, " M"]


def _shares(predictions: Predictions) -> PerMember:
    return variance_shares(predictions).mean(axis=1)


def linear_gap(trained: Predictions, twins: Predictions) -> Estimate:
    """The mean of |gd - lin|."""
    return mean(np.abs(trained - twins).mean(axis=(1, 2)))


def twin_error(trained: Predictions, twins: Predictions) -> Estimate:
    """sqrt(V[gd - lin] / V[lin]), with each variance averaged over points."""
    return of_means(lambda gap, spread: np.sqrt(gap / spread), _shares(trained - twins), _shares(twins))


def variance_change(trained: Predictions, twins: Predictions) -> PerMember:
    """Each member's share of V[gd] - V[lin]. Most of the sampling noise of the two variances cancels."""
    return _shares(trained) - _shares(twins)


def erased(change: PerMember, remainder: PerMember) -> Estimate:
    """|V[gd] - V[lin]| / |v_res|. A remainder that is not resolved from zero leaves the ratio unbounded."""
    ratio = of_means(lambda a, b: np.abs(a / b), change, remainder)
    return ratio if mean(remainder).resolved else ratio._replace(se=math.inf)


def optimiser_shift(change: PerMember, finer_change: PerMember) -> Estimate:
    """How far a finer descent moves V[gd] - V[lin], over half the length of its 95 % interval."""
    low, high = mean(change).interval()
    return mean((finer_change - change) / ((high - low) / 2))
