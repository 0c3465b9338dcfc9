"""Reasons to doubt a decomposition, and the words for them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from predvar.kernels import solvers

STEEP = 100
"""Between two rows, targets that change this many times faster than is usual make members swing past their range."""

NARROW = 0.1
"""A network is too narrow if the first-order terms leave out more than this share of its variance."""

BLOCK_ROWS = 512


class Cautions(NamedTuple):
    clash: tuple[int, int] | None
    set_by_cutoff: bool
    deficient: int
    members: int
    remainder: float
    first_order: bool

    def sentences(self, name_rows: Callable[[int, int], str], remedy: str) -> Iterator[str]:
        """The library and the command each have their own names for two rows, and for a better ridge."""
        if self.clash:
            yield (
                f"{name_rows(*self.clash)} have nearly the same inputs but different targets. Fitting both can "
                f"make predictions swing far outside the targets' range. Use {remedy}, or correct those rows."
            )
        if self.set_by_cutoff:
            yield (
                f"The kernel is nearly singular, so the result is set by the cutoff of its pseudo-inverse "
                f"({solvers.CUTOFF:g} of the largest eigenvalue): another cutoff would give other means and "
                f"variances. Use {remedy}."
            )
        elif self.deficient:
            yield (
                f"{self.deficient} of {self.members} members have a kernel of lower rank than the reference kernel. "
                f"v_c, v_i and v_cor do not hold for them. Use a wider network, or {remedy}."
            )
        elif self.remainder > NARROW and self.first_order:
            yield (
                "The network is too narrow for the first-order terms to add up to its variance: the next order is "
                f"{self.remainder:,.2f} times their size. They still describe a wider one, since v_a does not depend "
                "on the width and the others fall in proportion to it."
            )
        elif self.remainder > NARROW:
            yield (
                f"The network is too narrow for the five terms to describe it: |v_res| is {self.remainder:,.2f} times "
                "lin. Read lin, lin_a, lin_c and lin_i, which hold at any width, or use a wider network."
            )


def clashing_rows(x: np.ndarray, y: np.ndarray, ridge: float) -> tuple[int, int] | None:
    """The two rows between which the fit is steepest, if it is `STEEP` there.

    With distances as shares of the usual one between two rows, a fit has a slope of about dy dx / (dx^2 + ridge).
    """
    x, y = _in_usual_distances(x), _in_usual_distances(y)
    steepest, rows = float(STEEP), None
    for start in range(0, len(x), BLOCK_ROWS):
        dx2, dy2 = _squared_distances(x, start), _squared_distances(y, start)
        # Closer rows are one point to the pseudo-inverse, which averages their targets.
        apart = dx2 > solvers.CUTOFF
        slopes = np.divide(np.sqrt(dx2 * dy2), dx2 + ridge, out=np.zeros_like(dx2), where=apart)
        first, second = np.unravel_index(slopes.argmax(), slopes.shape)
        if slopes[first, second] > steepest:
            steepest = slopes[first, second]
            rows = start + int(min(first, second)), start + int(max(first, second))
    return rows


def _in_usual_distances(points: np.ndarray) -> np.ndarray:
    centred = (points - points.mean(axis=0)).reshape(len(points), -1)
    return centred / (np.sqrt(2 * centred.var(axis=0).sum()) or 1.0)


def _squared_distances(points: np.ndarray, start: int) -> np.ndarray:
    """From a block of rows to all rows that do not come before it."""
    later = points[start:]
    norms = np.einsum("nd,nd->n", later, later)
    return np.maximum(norms[:BLOCK_ROWS, None] + norms - 2 * later[:BLOCK_ROWS] @ later.T, 0)
