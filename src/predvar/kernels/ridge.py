"""A ridge for noisy targets: T(X, X) + rho I takes the place of T(X, X), while T(x, X) stays.

That is weight decay towards the initial weights. A `ridge` is rho over the mean diagonal of the reference kernel.

It is chosen by leaving points out. With G = (T + rho I)^-1, a fit to all other points misses point i by
(G_ii)^-1 (G Y)_i. `G_ii` is that point's block over the outputs, so they are all left out together.

Copies of a row would predict each other, and make the ridge far too small. So they are left out together too. They
all have one error, which the same formula gives once their rows and columns of G are added up.
"""

import hashlib

import numpy as np
import scipy.linalg
from jaxtyping import Float, Int
from scipy.linalg import lapack

from predvar.kernels import solvers
from predvar.kernels.solvers import EmpiricalKernel, PseudoInverse


def originals(x: np.ndarray, y: Float[np.ndarray, "N C"]) -> Int[np.ndarray, " N"]:
    """For each row, the first row that it is a copy of, or else its own index.

    The rows of one input are copies if they all have the same target. Otherwise they are repeated measurements,
    whose spread is the noise that the ridge is for.
    """
    # Adding zero turns -0.0 into 0.0.
    first = _first_equal(np.array([hashlib.sha256((row + 0.0).tobytes()).hexdigest() for row in x]))
    measured_again = np.isin(first, first[(y != y[first]).any(axis=1)])
    return np.where(measured_again, np.arange(len(x)), first)


def _first_equal(labels: np.ndarray) -> Int[np.ndarray, " N"]:
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return first[inverse]


def _add_copies(rows: np.ndarray, original: Int[np.ndarray, " N"]) -> None:
    """Add each copy's entry of `rows` to that of its original, in place."""
    for copy in np.flatnonzero(original != np.arange(len(original))):
        rows[original[copy]] += rows[copy]


def _errors(blocks: Float[np.ndarray, "N k k"], solution: np.ndarray) -> Float[np.ndarray, "N C"]:
    return np.linalg.solve(blocks, solution.reshape(*blocks.shape[:2], -1)).reshape(len(blocks), -1)


def left_out_errors(
    inverse: PseudoInverse, y: Float[np.ndarray, "N C"], original: Int[np.ndarray, " N"]
) -> Float[np.ndarray, "N C"]:
    """The leave-one-out errors of one ridge, from Cholesky's factor, in a tenth of the time that a `Spectrum` takes."""
    assert inverse.factor is not None
    root = lapack.dtrtri(np.triu(inverse.factor.T).T, lower=True, overwrite_c=True)[0]
    rows, solution = root.T.reshape(len(y), -1, inverse.size), inverse(y[None])[0]
    _add_copies(rows, original)
    _add_copies(solution, original)
    return _errors(rows @ rows.swapaxes(1, 2), solution)[original]


class Spectrum:
    """The eigenvectors of a kernel that is NC x NC, or N x N and acts on each output alike.

    `original` is the result of `originals`.
    """

    def __init__(self, matrix: np.ndarray, y: Float[np.ndarray, "N C"], original: Int[np.ndarray, " N"]) -> None:
        solvers.refuse_overflow(matrix)
        self.values, vectors = scipy.linalg.eigh(matrix, driver="evd", check_finite=False)
        self.components = vectors.T @ y.reshape(len(matrix), -1)
        self.vectors = np.ascontiguousarray(vectors).reshape(len(y), -1, len(matrix))
        self.cutoff, self.original = solvers.CUTOFF * (self.values[-1] or 1.0), original
        _add_copies(self.vectors, original)

    def left_out_errors(self, rho: float) -> Float[np.ndarray, "N C"]:
        """Each target minus its prediction from the points that are no copies of it."""
        # The floor gives the limit of a vanishing ridge, in which a point is predicted from other measurements of it.
        scaled = self.vectors / np.maximum(self.values + rho, self.cutoff)
        solution = scaled.reshape(len(self.values), -1) @ self.components
        return _errors(scaled @ self.vectors.swapaxes(1, 2), solution)[self.original]

    def set_by_cutoff(self, rho: float = 0.0) -> bool:
        """Whether the cutoff drops something, and moving it tenfold would change how far the weights must move."""
        values = self.values + rho

        def squared_step(cutoff: float) -> float:
            kept = values > cutoff
            return float(np.sum(self.components[kept] ** 2 / values[kept, None]))

        return bool(values[0] <= self.cutoff and squared_step(self.cutoff / 10) > 1.1 * squared_step(self.cutoff * 10))


CANDIDATES = np.logspace(-6, 1, 71)


def best_ridge(reference: Spectrum) -> float:
    """The candidate with the least leave-one-out error, and the smallest of those that tie."""
    errors = [np.mean(reference.left_out_errors(ridge * reference.values.mean()) ** 2) for ridge in CANDIDATES]
    return float(CANDIDATES[np.argmax(errors <= np.min(errors) * (1 + 1e-12))])


def sampled_spectrum(
    matrix: np.ndarray, y: Float[np.ndarray, "N C"], original: Int[np.ndarray, " N"], count: int
) -> Spectrum:
    """The spectrum of `count` points, which are drawn alike in every call."""
    points = np.random.default_rng(0).choice(len(y), count, replace=False)
    rows = np.arange(len(matrix)).reshape(len(y), -1)[points].ravel()
    return Spectrum(matrix[np.ix_(rows, rows)], y[points], _first_equal(original[points]))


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

    def apply_and_predict(self, alpha: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        at_train, function, products = self.kernel.apply_and_predict(alpha, x)
        return at_train + self.rho * alpha, function, products
