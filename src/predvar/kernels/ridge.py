"""A ridge for noisy targets: T(X, X) + rho I takes the place of T(X, X), while T(x, X) stays.

That is weight decay towards the initial weights. A `ridge` is rho over the mean diagonal of the reference kernel.
"""

import numpy as np

from predvar.kernels.empirical import EmpiricalKernel
from predvar.kernels.spectrum import Spectrum

CANDIDATES = np.logspace(-6, 1, 71)


def best_ridge(reference: Spectrum) -> float:
    """The candidate with the least leave-one-out error."""
    errors = [np.mean(reference.left_out_errors(ridge * reference.values.mean()) ** 2) for ridge in CANDIDATES]
    return float(CANDIDATES[np.argmin(errors)])


def plus_diagonal(matrix: np.ndarray, rho: float) -> np.ndarray:
    result = matrix.copy()
    result[np.diag_indices_from(result)] += rho
    return result


class RidgedKernel:
    """The `EmpiricalKernel` of a member that is trained with a ridge."""

    def __init__(self, kernel: EmpiricalKernel, rho: float) -> None:
        self.kernel, self.rho = kernel, rho
        self.outputs, self.dense_is_cheaper = kernel.outputs, kernel.dense_is_cheaper

    def gram(self) -> np.ndarray:
        return plus_diagonal(self.kernel.gram(), self.rho)

    def approximation(self) -> np.ndarray | None:
        matrix = self.kernel.approximation()
        return None if matrix is None else plus_diagonal(matrix, self.rho)

    def apply(self, alpha: np.ndarray) -> np.ndarray:
        return self.kernel.apply(alpha) + self.rho * alpha

    def predict(self, alpha: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.kernel.predict(alpha, x)
