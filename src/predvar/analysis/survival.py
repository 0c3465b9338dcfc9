"""What training keeps of a linear ensemble, and what it erases. Members are paired with their linear twins."""

import math
from collections.abc import Callable

import numpy as np
from jaxtyping import Float

from predvar.analysis.decomposition import variance_shares
from predvar.analysis.estimates import Estimate, mean, of_means

Predictions = Float[np.ndarray, "M n C"]
PerMember = Float[np.ndarray, " M"]


def _shares(predictions: Predictions) -> PerMember:
    return variance_shares(predictions).mean(axis=1)


def _units(share: Callable[[Predictions], PerMember], predictions: Predictions, draws: int) -> np.ndarray:
    """Independent values of a quantity: each member's share, or the mean among those that have the same shared draw."""
    if draws == 1:
        return share(predictions)
    return np.array([share(predictions[draw::draws]).mean() for draw in range(draws)])


def linear_gap(trained: Predictions, twins: Predictions, draws: int = 1) -> Estimate:
    """The mean of |gd - lin|. If members take turns among several shared `draws`, its error is that between them."""
    return mean(_units(lambda gaps: np.abs(gaps).mean(axis=(1, 2)), trained - twins, draws))


def twin_error(trained: Predictions, twins: Predictions, draws: int = 1) -> Estimate:
    """sqrt(V[gd - lin] / V[lin]), with each variance taken within a shared draw and averaged over points."""
    gaps, spreads = _units(_shares, trained - twins, draws), _units(_shares, twins, draws)
    return of_means(lambda gap, spread: np.sqrt(gap / spread), gaps, spreads)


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
