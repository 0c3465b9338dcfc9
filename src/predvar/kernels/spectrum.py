"""What one eigendecomposition of a kernel tells about fitting targets with it.

With G = (T + rho I)^-1, a fit to all other points misses point i by (G_ii)^-1 (G Y)_i. `G_ii` is that
point's block over the outputs, so they are all left out together.
"""

import numpy as np
import scipy.linalg
from jaxtyping import Float

from predvar.kernels import solvers


class Spectrum:
    """The kernel is NC x NC, or N x N and acts on each output alike."""

    def __init__(self, matrix: np.ndarray, y: Float[np.ndarray, "N C"]) -> None:
        solvers.refuse_overflow(matrix)
        self.values, vectors = scipy.linalg.eigh(matrix, driver="evd", check_finite=False)
        self.components = vectors.T @ y.reshape(len(matrix), -1)
        self.vectors = np.ascontiguousarray(vectors).reshape(len(y), -1, len(matrix))
        self.cutoff = solvers.CUTOFF * (self.values[-1] or 1.0)

    def left_out_errors(self, rho: float) -> Float[np.ndarray, "N C"]:
        """Each target minus its prediction from the other points."""
        # The floor gives the limit of a vanishing ridge, in which a point is predicted from its duplicates.
        scaled = self.vectors / np.maximum(self.values + rho, self.cutoff)
        solution = scaled.reshape(len(self.values), -1) @ self.components
        blocks = scaled @ self.vectors.swapaxes(1, 2)
        return np.linalg.solve(blocks, solution.reshape(*blocks.shape[:2], -1)).reshape(len(blocks), -1)

    def set_by_cutoff(self, rho: float = 0.0) -> bool:
        """Whether the cutoff drops something, and moving it tenfold would change how far the weights must move."""
        values = self.values + rho

        def squared_step(cutoff: float) -> float:
            kept = values > cutoff
            return float(np.sum(self.components[kept] ** 2 / values[kept, None]))

        return bool(values[0] <= self.cutoff and squared_step(self.cutoff / 10) > 1.1 * squared_step(self.cutoff * 10))
