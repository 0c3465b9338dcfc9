"""The infinite-width NTK as a Gaussian process: a rival to ensembles that needs no members."""

import numpy as np
from jaxtyping import Float

from predvar.kernels import infinite
from predvar.kernels.solvers import PseudoInverse
from predvar.models.networks.base import Network

BLOCK_POINTS = 1024


def variance(net: Network, x_train: np.ndarray, x: np.ndarray) -> Float[np.ndarray, " n"]:
    """Tbar(x,x) - Tbar(x,X) Tbar(X,X)^+ Tbar(X,x)."""
    inverse, parts = PseudoInverse(infinite.kernels(net, x_train, x_train)[1]).matrix, []
    for start in range(0, len(x), BLOCK_POINTS):
        block = x[start : start + BLOCK_POINTS]
        cross = infinite.kernels(net, block, x_train)[1]
        parts.append(infinite.ntk_diagonal(net, block) - np.sum((cross @ inverse) * cross, axis=1))
    return np.maximum(np.concatenate(parts), 0)
