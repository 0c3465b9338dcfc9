"""Whether a variance in the plane follows the distance to the training points, or their angle.

Each statistic compares two models of the same members, from each member's share of their variances.
"""

from collections.abc import Callable

import numpy as np
from jaxtyping import Float
from scipy.stats import rankdata

from predvar.analysis.estimates import Estimate

Shares = Float[np.ndarray, "M n"]
RESAMPLES = 400


def follows_distance(first: Shares, second: Shares, distance: Float[np.ndarray, " n"], seed: int) -> Estimate:
    """Spearman's correlation of the variance with `distance`: the first model's minus the second's."""

    def standard_ranks(values: np.ndarray) -> np.ndarray:
        ranks = rankdata(values, axis=-1)
        return (ranks - ranks.mean(axis=-1, keepdims=True)) / ranks.std(axis=-1, keepdims=True)

    return _difference(lambda v: np.mean(standard_ranks(v) * standard_ranks(distance), axis=-1), first, second, seed)


def follows_angle(first: Shares, second: Shares, turned: np.ndarray, along: np.ndarray, seed: int) -> Estimate:
    """Mean ln V at the points `turned` minus that at the points `along`: the first model's minus the second's."""
    signs, columns = np.repeat([1 / len(turned), -1 / len(along)], [len(turned), len(along)]), np.r_[turned, along]
    return _difference(lambda v: np.log(v) @ signs, first[:, columns], second[:, columns], seed)


def _difference(statistic: Callable[[np.ndarray], np.ndarray], first: Shares, second: Shares, seed: int) -> Estimate:
    """The error is from a Bayesian bootstrap over members, since ranks are too rough for a jackknife."""
    count = len(first)
    weights = np.random.default_rng(seed).dirichlet(np.ones(count), RESAMPLES)
    value = statistic(first.mean(axis=0)) - statistic(second.mean(axis=0))
    resampled = statistic(weights @ first) - statistic(weights @ second)
    # Such weights spread a mean by (M - 1) / (M + 1) of its variance.
    return Estimate(float(value), float(np.sqrt(resampled.var(ddof=1) * (count + 1) / (count - 1))), count - 1)
