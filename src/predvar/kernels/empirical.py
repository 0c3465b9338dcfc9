"""What the ensembles need from a network's own tangent kernel T."""

from typing import Protocol

import numpy as np
from jaxtyping import Float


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
