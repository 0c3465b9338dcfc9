"""E[phi(z) phi(z')] and E[phi'(z) phi'(z')] for centred, jointly Gaussian pre-activations.

Each function takes the variances `q1`, `q2` and the covariance `c`, which broadcast against each other.
"""

import math
from collections.abc import Callable
from pkgutil import resolve_name

import numpy as np

from predvar.choices.activations import ACTIVATIONS

Moments = tuple[np.ndarray, np.ndarray]

PARALLEL = 1e-14
"""Correlations this close to 1 are rounding. Left alone, they would give equal inputs an angle of 1e-8,
and hide the null space of a kernel with duplicate rows."""

SERIES_TERMS = 500
SERIES_TOLERANCE = 1e-16
SERIES_VARIANCES = 512
"""A series takes at most so many variances at once, which bounds its memory and lets it end early on small ones."""


def correlation(q1: np.ndarray, q2: np.ndarray, c: np.ndarray) -> np.ndarray:
    """c / sqrt(q1 q2), exactly +-1 for parallel inputs, and 0 where a variance is 0."""
    rho = c / np.maximum(np.sqrt(q1) * np.sqrt(q2), np.finfo(float).tiny)
    return np.where(np.abs(rho) > 1 - PARALLEL, np.sign(rho), rho)


def relu(q1: np.ndarray, q2: np.ndarray, c: np.ndarray) -> Moments:
    """The arc-cosine kernels."""
    rho, scale = correlation(q1, q2, c), np.sqrt(q1) * np.sqrt(q2)
    both_active = np.where(scale > 0, 0.25 + np.arcsin(rho) / (2 * np.pi), 0.0)
    return c * both_active + scale * np.sqrt((1 - rho) * (1 + rho)) / (2 * np.pi), both_active


def erf(q1: np.ndarray, q2: np.ndarray, c: np.ndarray) -> Moments:
    """The arcsine kernel and its derivative."""
    root = np.sqrt(1 + 2 * (q1 + q2) + 4 * np.maximum(q1 * q2 - c**2, 0))
    return 2 / np.pi * np.arctan2(2 * c, root), 4 / np.pi / root


def _logistic_mixture() -> tuple[np.ndarray, np.ndarray]:
    """Variances V and weights of the Gaussians that add up to the logistic distribution.

    V has the density sum_k (-1)^(k-1) k^2 exp(-k^2 V / 2). The trapezoid rule in log V converges
    exponentially, to about 1e-14 here.
    """
    variances = np.exp(np.arange(-2.25, 4.5, 0.25))
    k = np.arange(1, 60)[:, None]
    weights = variances * np.sum((-1.0) ** (k - 1) * k**2 * np.exp(-(k**2) * variances / 2), axis=0)
    return variances, weights / weights.sum()


_VARIANCES, _WEIGHTS = _logistic_mixture()


def softplus(q1: np.ndarray, q2: np.ndarray, c: np.ndarray) -> Moments:
    """A Hermite series in the correlation.

    softplus(z) = E[relu(z + logistic noise)], so these are the ReLU's kernels averaged over an added
    variance V, and the coefficients are those of arcsin(rho), damped by E[(q / (q + V))^(m + 1/2)].
    """
    if max(q1.size, q2.size) > SERIES_VARIANCES:
        return _in_halves(softplus, q1, q2, c)
    rho = correlation(q1, q2, c)
    largest_t = np.array([q.max() / (q.max() + _VARIANCES) for q in (q1, q2)])
    orders = np.arange(SERIES_TERMS + 1)
    arcsine = np.cumprod(np.where(orders, (2 * orders - 1) ** 2 / np.maximum(2 * orders * (2 * orders + 1), 1), 1))
    most_damping = np.prod(largest_t ** (orders[:, None, None] + 0.5) @ _WEIGHTS, 1)
    bounds = arcsine * np.abs(rho).max() ** (2 * orders + 1) * most_damping / (2 * np.pi)
    if bounds[-1] > SERIES_TOLERANCE:
        return _softplus_by_mixture(q1, q2, c)

    orders = orders[bounds > SERIES_TOLERANCE]
    damping1, damping2 = _damping(q1, len(orders)), _damping(q2, len(orders))
    value, slope, term, square = np.zeros_like(rho), np.zeros_like(rho), np.empty_like(rho), rho**2
    # Horner's scheme, in place.
    for m in reversed(orders):
        np.multiply(arcsine[m] * damping1[m], damping2[m], out=term)
        slope *= square
        slope += term
        term *= 1 / (2 * m + 2)
        value *= square
        value += term
    mean1, mean2 = (np.sqrt((q[..., None] + _VARIANCES) / (2 * np.pi)) @ _WEIGHTS for q in (q1, q2))
    return mean1 * mean2 + c * (0.25 + rho * value / (2 * np.pi)), 0.25 + rho * slope / (2 * np.pi)


def _in_halves(function: Callable[..., Moments], *arrays: np.ndarray) -> Moments:
    """Apply a function to two halves of arrays that have the same number of axes, and broadcast against each other."""
    axis = next(axis for axis in range(arrays[0].ndim) if any(array.shape[axis] > 1 for array in arrays))
    halves = [np.array_split(array, 2, axis) if array.shape[axis] > 1 else [array, array] for array in arrays]
    values, slopes = zip(*map(function, *halves), strict=True)
    return np.concatenate(values, axis), np.concatenate(slopes, axis)


def _damping(q: np.ndarray, terms: int) -> np.ndarray:
    """E[t^(m + 1/2)] for t = q / (q + V) and each m below `terms`, along a new first axis.

    With m = step i + j, the sum over V is a product of two small matrices, which takes far fewer powers.
    """
    distinct, place = np.unique(q, return_inverse=True)
    t, step = distinct[:, None] / (distinct[:, None] + _VARIANCES), math.isqrt(terms) + 1
    low, high = np.empty((2, step, *t.shape))
    low[0], high[0], stride = np.sqrt(t) * _WEIGHTS, 1, t**step
    for i in range(1, step):
        low[i], high[i] = low[i - 1] * t, high[i - 1] * stride
    sums = (high.transpose(1, 0, 2) @ low.transpose(1, 2, 0)).reshape(len(t), -1)
    return np.ascontiguousarray(sums.T[:terms]).take(place.reshape(q.shape), axis=1)


def _softplus_by_mixture(q1: np.ndarray, q2: np.ndarray, c: np.ndarray) -> Moments:
    """The same average taken directly, for variances so large that the series crawls."""
    value, slope = np.zeros_like(c), np.zeros_like(c)
    for variance, weight in zip(_VARIANCES, _WEIGHTS, strict=True):
        values, slopes = relu(q1[..., None] + variance, q2[..., None] + _VARIANCES, c[..., None])
        value += weight * (values @ _WEIGHTS)
        slope += weight * (slopes @ _WEIGHTS)
    return value, slope


def tanh(q1: np.ndarray, q2: np.ndarray, c: np.ndarray) -> Moments:
    """tanh(z) = E[sign(z + logistic noise / 2)], so these are the sign's kernels averaged over an added variance.

    As for softplus, the average is a series in the correlation unless the variances are very large.
    """
    added = _VARIANCES / 4
    square, totals = correlation(q1, q2, c) ** 2, [q[..., None] + added for q in (q1, q2)]
    largest = np.array([q.max() / (q.max() + added) for q in (q1, q2)])
    value, slope = np.zeros_like(square), np.zeros_like(square)
    small = (m for m in range(SERIES_TERMS) if square.max() ** m * np.prod(largest**m @ _WEIGHTS) < SERIES_TOLERANCE)
    if (terms := next(small, None)) is None:
        for variance, weight in zip(added, _WEIGHTS, strict=True):
            root = np.sqrt((q1[..., None] + variance) * totals[1] - c[..., None] ** 2)
            value += weight * (np.arctan2(c[..., None], root) @ _WEIGHTS)
            slope += weight * (1 / root @ _WEIGHTS)
        return 2 / np.pi * value, 2 / np.pi * slope
    damp1, damp2 = (1 / np.sqrt(total) for total in totals)
    power = np.full_like(square, 2 / np.pi)
    for m in range(terms):
        term = power * (damp1 @ _WEIGHTS) * (damp2 @ _WEIGHTS)
        slope += term
        value += term / (2 * m + 1)
        power *= square * (2 * m + 1) / (2 * m + 2)
        damp1, damp2 = damp1 * q1[..., None] / totals[0], damp2 * q2[..., None] / totals[1]
    return c * value, slope


def gelu(q1: np.ndarray, q2: np.ndarray, c: np.ndarray) -> Moments:
    """The closed form for z Phi(z). The second moment is the first one's derivative in c."""
    both, minor = (1 + q1) * (1 + q2), np.maximum(q1 * q2 - c**2, 0)
    root = np.sqrt(1 + q1 + q2 + minor)
    active = 0.25 + np.arctan2(c, root) / (2 * np.pi)
    value = c * active + (q1 * q2 * root**2 + c**2) / (2 * np.pi * both * root)
    return value, active + c * (1 / (1 + q1) + 1 / (1 + q2) + 1 / root**2) / (2 * np.pi * root)


def moments(activation: str, q1: np.ndarray, q2: np.ndarray, c: np.ndarray) -> Moments:
    return resolve_name(ACTIVATIONS[activation].moments)(q1, q2, c)
