"""Pseudo-inverses of kernels. Gradient flow reaches the pseudo-inverse solution; `ridge.py` adds a ridge."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Protocol

import numpy as np
import scipy.linalg
import scipy.sparse.linalg
from jaxtyping import Float
from scipy.linalg import lapack
from threadpoolctl import ThreadpoolController

from predvar.errors import PredvarError


class EmpiricalKernel(Protocol):
    """One network, linearised about its weights, with N training inputs X and C outputs.

    Methods take a stack of k coefficient arrays. Everything is float64.
    """

    outputs: Float[np.ndarray, "N C"]
    """f(X)."""

    dense_is_cheaper: bool
    """Whether forming T(X, X) beats a solve by products alone."""

    def gram(self) -> Float[np.ndarray, "NC NC"]:
        """T(X, X) over (point, output) pairs, with its off-diagonal blocks."""

    def approximation(self) -> Float[np.ndarray, "N N"] | None:
        """A kernel for one output that is nearer to T(X, X) than the reference kernel, if one is known."""

    def apply(self, alpha: Float[np.ndarray, "k N C"]) -> Float[np.ndarray, "k N C"]:
        """T(X, X) alpha. A float32 `alpha` allows a float32 product."""

    def predict(
        self, alpha: Float[np.ndarray, "k N C"], x: Float[np.ndarray, "n ..."]
    ) -> tuple[Float[np.ndarray, "n C"], Float[np.ndarray, "k n C"]]:
        """f(x) and T(x, X) alpha, without forming T(x, X)."""

    def apply_and_predict(
        self, alpha: Float[np.ndarray, "k N C"], x: Float[np.ndarray, "n ..."]
    ) -> tuple[Float[np.ndarray, "k N C"], Float[np.ndarray, "n C"], Float[np.ndarray, "k n C"]]:
        """What `apply` and `predict` give, from one backward pass."""


CUTOFF = 1e-12
"""Eigenvalues below this share of the largest count as zero."""

WELL_CONDITIONED = 1e-10
"""Cholesky is no test of rank, so its factor is used only above this reciprocal condition number."""

TOLERANCE = 1e-7
"""The relative residual at which an iterative solve stops."""

DENSE_LIMIT = 16_000
"""The largest kernel that is formed when the iteration fails."""

Stack = Float[np.ndarray, "k N C"]
_thread_pools = cache(ThreadpoolController)


def multiply(matrix: np.ndarray, stack: Stack) -> Float[np.ndarray, "k n C"]:
    """A kernel times k vectors. It is nC x NC, or n x N and acts on each output alike."""
    return _on_columns(lambda columns: matrix @ columns, matrix.shape[1], stack)


def _on_columns(operator: Callable[[np.ndarray], np.ndarray], size: int, stack: Stack) -> np.ndarray:
    count, _, outputs = stack.shape
    result = operator(stack.reshape(count, size, -1).swapaxes(0, 1).reshape(size, -1))
    return result.reshape(len(result), count, -1).swapaxes(0, 1).reshape(count, -1, outputs)


def refuse_overflow(kernel: np.ndarray) -> None:
    if not np.isfinite([kernel.min(), kernel.max()]).all():
        raise PredvarError("the kernel overflows: standardise the inputs, or lower sigma_w or the depth")


class PseudoInverse:
    """The pseudo-inverse of a symmetric positive semi-definite matrix. With `overwrite`, it takes over its memory."""

    def __init__(self, matrix: np.ndarray, overwrite: bool = False) -> None:
        refuse_overflow(matrix)
        self.size = self.rank = len(matrix)
        # The transpose is the same matrix in LAPACK's order, which saves a shuffle.
        self.norm, diagonal = lapack.dlange("1", matrix.T), matrix.diagonal().copy()
        factor, failed = lapack.dpotrf(matrix.T, lower=True, clean=False, overwrite_a=overwrite)
        self.factor: np.ndarray | None = None
        """Cholesky's, in the lower triangle, if the matrix is well conditioned."""
        if not failed and lapack.dpocon(factor, self.norm, uplo="L")[0] > WELL_CONDITIONED:
            self.factor, self._solve = factor, lambda b: lapack.dpotrs(factor, b, lower=True)[0]
            return
        if overwrite:
            # The factorisation left the lower triangle alone, and that is all that `eigh` reads.
            matrix[np.diag_indices_from(matrix)] = diagonal
        values, vectors = scipy.linalg.eigh(matrix, check_finite=False)
        keep = values > CUTOFF * values[-1]
        values, vectors, self.rank = values[keep, None], vectors[:, keep], int(keep.sum())
        self._solve = lambda b: vectors @ (vectors.T @ b / values)

    def __call__(self, stack: Stack) -> Stack:
        return _on_columns(self._solve, self.size, stack)

    @cached_property
    def matrix(self) -> np.ndarray:
        """The pseudo-inverse written out."""
        return self._solve(np.eye(self.size).T)


def solve(kernel: EmpiricalKernel, targets: Stack, reference: PseudoInverse) -> tuple[Stack, bool]:
    """T(X,X)^+ targets, and whether T has lower rank than the reference kernel.

    A large kernel is never formed, unless the iteration fails, as it does when the rank is lower, or comes near
    eigenvalues that the pseudo-inverse would drop.
    """
    size = kernel.outputs.size
    if not kernel.dense_is_cheaper:
        # Idle BLAS threads spin, and would take cores from XLA between the steps.
        with _thread_pools().limit(limits=1, user_api="blas"):
            solution = conjugate_gradients(kernel, targets, _preconditioner(kernel, reference))
        # A solution leans towards the smallest eigenvalues, so its Rayleigh quotient is an estimate of them.
        least = reference.norm * (WELL_CONDITIONED if size <= DENSE_LIMIT else CUTOFF)
        if solution is not None and np.all(_dot(solution, targets) >= least * _dot(solution, solution)):
            return solution, False
        if size > DENSE_LIMIT:
            raise PredvarError(
                f"a member's {size} x {size} kernel is singular or nearly so, and too large to factorise: "
                "raise the width, lower the number of training points, or give `decompose` a ridge"
            )
    inverse = PseudoInverse(kernel.gram())
    return inverse(targets), inverse.rank < reference.rank * (size // reference.size)


def _dot(a: Stack, b: Stack) -> Float[np.ndarray, "k 1 1"]:
    return np.einsum("knc,knc->k", a, b)[:, None, None]


def _preconditioner(kernel: EmpiricalKernel, reference: PseudoInverse) -> PseudoInverse:
    """A member's own approximation halves the iterations, but serves only if it has the full rank."""
    approximation = kernel.approximation()
    own = reference if approximation is None else PseudoInverse(approximation)
    return own if own.rank == reference.rank else reference


def conjugate_gradients(kernel: EmpiricalKernel, targets: Stack, precondition: PseudoInverse) -> Stack | None:
    """Solve by products alone. None if that does not converge.

    The search directions go through the kernel in float32. Each time the residual has fallen a
    thousandfold it is computed afresh in float64, so the solution has the accuracy of that.
    """

    def ratio(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.divide(a, b, out=np.zeros_like(a), where=b > 0)

    # Residuals are measured through the preconditioner, which ignores what duplicate rows make unfittable.
    residual, solution = targets, np.zeros_like(targets)
    direction = precondition(residual)
    start = checked = energy = _dot(residual, direction)
    precision: type[np.floating] = np.float32
    for _ in range(2000):
        rounded = direction.astype(precision)
        image = kernel.apply(rounded).astype(np.float64)
        step = ratio(energy, _dot(direction, image))
        solution = solution + step * rounded
        residual = residual - step * image
        smoothed = precondition(residual)
        estimate = _dot(residual, smoothed)
        if np.all(estimate <= np.maximum(1e-6 * checked, TOLERANCE**2 * start)):
            residual = targets - kernel.apply(solution)
            smoothed = precondition(residual)
            checked = _dot(residual, smoothed)
            if np.all(checked <= TOLERANCE**2 * start):
                return solution
            if np.any(checked > np.maximum(100 * estimate, TOLERANCE**2 * start)):
                # Too ill-conditioned for float32: start again from here, in float64.
                precision, energy = np.float64, np.zeros_like(energy)
            estimate = checked
        if not np.all(estimate <= 1e8 * start):
            return None
        direction, energy = smoothed + ratio(estimate, energy) * direction, estimate
    return None


def largest_eigenvalue(kernel: EmpiricalKernel) -> float:
    """lambda_max of T(X, X), to about four digits."""
    shape, size = kernel.outputs.shape, kernel.outputs.size
    if size <= 200:
        return float(scipy.linalg.eigvalsh(kernel.gram())[-1])
    operator = scipy.sparse.linalg.LinearOperator(
        (size, size), lambda v: kernel.apply(v.reshape(1, *shape)).ravel().copy(), dtype=np.float64
    )
    return float(scipy.sparse.linalg.eigsh(operator, k=1, v0=np.ones(size), tol=1e-4, ncv=12)[0][0])
