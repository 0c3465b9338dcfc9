"""The infinite-width kernels of a network on a training set, and the OOD scores that follow from them alone."""

from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np
from jaxtyping import Float

from predvar.ensembles import linear
from predvar.kernels import infinite
from predvar.kernels.ridge import Spectrum, best_ridge, originals, plus_diagonal
from predvar.kernels.solvers import PseudoInverse
from predvar.models.networks import Network

Kernels = Callable[[Network, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""`infinite.kernels`, or a function that remembers its results."""


class ReferenceKernel:
    """The NNGP kernel K and the NTK Tbar on the training set. `inverse` is that of Tbar(X,X) + rho I.

    `ridge` is rho over the mean diagonal of Tbar(X,X), or `auto` for the least leave-one-out error on the targets `y`.
    """

    def __init__(
        self,
        net: Network,
        x_train: np.ndarray,
        y: Float[np.ndarray, "N C"],
        ridge: float | Literal["auto"] = 0.0,
        kernels: Kernels = infinite.kernels,
    ) -> None:
        self.net, self.x_train, self._kernels = net, x_train, kernels
        self.nngp, self.ntk = kernels(net, x_train, x_train)
        self.ridge = best_ridge(Spectrum(self.ntk, y, originals(x_train, y))) if ridge == "auto" else ridge
        self.rho = self.ridge * float(self.ntk.diagonal().mean())
        self.inverse = PseudoInverse(plus_diagonal(self.ntk, self.rho), overwrite=True)

    def in_chunks(self, x: np.ndarray) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Ranges of the points `x`, each with K(x, X) and Tbar(x, X)."""
        for part in linear.chunks(len(x), len(self.x_train)):
            yield part, *self._kernels(self.net, x[part], self.x_train)

    def _weights(self, ntk: Float[np.ndarray, "n N"]) -> Float[np.ndarray, "n N"]:
        """Qbar = Tbar(x,X) (Tbar(X,X) + rho I)^+, by a solve, since the inverse would be one more matrix to hold."""
        return self.inverse(ntk.T[np.newaxis])[0].T

    def functional_noise(self, x: np.ndarray) -> Float[np.ndarray, " n"]:
        """The variance of an infinitely wide ensemble, all of which is functional noise."""
        variance = infinite.prior_variance(self.net, x)
        for part, nngp, ntk in self.in_chunks(x):
            variance[part] = linear.infinite_width_variance(variance[part], nngp, self.nngp, self._weights(ntk))
        return variance

    def posterior_variance(self, x: np.ndarray) -> Float[np.ndarray, " n"]:
        """The variance of a Gaussian process whose kernel is the NTK: Tbar(x,x) - Tbar(x,X) Tbar(X,X)^+ Tbar(X,x)."""
        variance = np.concatenate([infinite.ntk_diagonal(self.net, x[i : i + 256]) for i in range(0, len(x), 256)])
        for part, _, ntk in self.in_chunks(x):
            variance[part] -= np.sum(self._weights(ntk) * ntk, axis=1)
        return np.maximum(variance, 0)
