"""Linearly trained members.

With Q = T(x,X) T(X,X)^+ from a member's own kernel, and Qbar from the reference kernel Tbar:

    lin   = f(x) + Q (Y - f(X))         lin_c = Q Y
    lin_a = f(x) + Qbar (Y - f(X))      lin_i = (Qbar - Q) f(X)

To first order in dT = T - Tbar, Q - Qbar is D = (T(x,X) - Qbar T(X,X)) Tbar(X,X)^+; the next order is
-D dT(X,X) Tbar(X,X)^+. All of these act on vectors, so a member is a few arrays of coefficients.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from predvar.kernels.solvers import EmpiricalKernel, PseudoInverse, multiply, solve

POINTS_TIMES_TRAIN = 2**22
"""The most entries of Tbar(x, X) that are held at once."""


class Member(NamedTuple):
    """Solved coefficients: `own` multiply T(x, X), and `shared` multiply Tbar(x, X)."""

    own: Float[np.ndarray, "k N C"]
    shared: Float[np.ndarray, "k N C"]
    deficient: bool
    """Whether T(X, X) has lower rank than Tbar(X, X), so that the expansion does not hold."""


def fit(kernel: EmpiricalKernel, reference: PseudoInverse, y: Float[np.ndarray, "N C"], expand: bool) -> Member:
    """Solve for the four linear models and, with `expand`, for the expansion in dT."""
    targets = np.stack([y, kernel.outputs])
    own, deficient = solve(kernel, targets, reference)
    shared = reference(targets)
    if not expand:
        return Member(own, shared, deficient)
    first = reference(kernel.apply(shared))
    second = first - shared
    return Member(
        np.concatenate([own, shared, second]),
        np.concatenate([shared, first, reference(kernel.apply(second))]),
        deficient,
    )


def predict(
    kernel: EmpiricalKernel, member: Member, x: np.ndarray, reference_cross: np.ndarray
) -> dict[str, Float[np.ndarray, "n C"]]:
    """One member's predictions, given Tbar(x, X).

    Beside the four models: `a0` = f(x) - Qbar f(X); and if it was expanded, `first_y` = D Y,
    `first_f` = D f(X), and `second_y` and `second_f`, the same for D dT Tbar^+.
    """
    f, own = kernel.predict(member.own, x)
    shared = multiply(reference_cross, member.shared)
    signals = {
        "lin": f + own[0] - own[1],
        "lin_a": f + shared[0] - shared[1],
        "lin_c": own[0],
        "lin_i": shared[1] - own[1],
        "a0": f - shared[1],
    }
    return signals | dict(zip(("first_y", "first_f", "second_y", "second_f"), (own - shared)[2:], strict=False))


def chunks(points: int, entries_per_point: int) -> list[slice]:
    """Even ranges of evaluation points, small enough for their rows of Tbar(x, X)."""
    count = -(-points * entries_per_point // POINTS_TIMES_TRAIN)
    size = -(-points // count)
    return [slice(start, start + size) for start in range(0, points, size)]


def infinite_width_variance(
    prior: Float[np.ndarray, " n"], nngp_cross: np.ndarray, nngp_train: np.ndarray, q: np.ndarray
) -> Float[np.ndarray, " n"]:
    """v_a = K(x,x) + Qbar K(X,X) Qbar' - 2 Qbar K(X,x)."""
    return np.maximum(prior + np.sum((q @ nngp_train - 2 * nngp_cross) * q, axis=1), 0)
