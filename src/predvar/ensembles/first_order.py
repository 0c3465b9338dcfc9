"""The terms v_a, v_c, v_i and v_cor, without a solve for each member.

With G = (Tbar(X,X) + rho I)^+ and alpha = G Y, the parts of D Y that hold Tbar alone cancel:

    D Y = T(x,X) alpha - Qbar (T(X,X) + rho I) alpha

That is one backward pass on X, and one forward pass on X and x. `v_i` takes f(X) in place of Y, and `v_cor` one more
such pass. The numbers are those of `linear.py`.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from jaxtyping import Float

from predvar.analysis.decomposition import Shares, Signals, shares
from predvar.kernels import infinite
from predvar.kernels.layerwise import LayerwiseKernel
from predvar.kernels.solvers import EmpiricalKernel, PseudoInverse, Stack, multiply
from predvar.models.networks import Network, draw


class Expansion:
    """What all members share at the points `x`: `inverse` is G, `cross` is Tbar(x, X), and `mean` is Qbar Y."""

    def __init__(
        self, inverse: PseudoInverse, cross: np.ndarray, y: Float[np.ndarray, "N C"], x: np.ndarray, rho: float = 0.0
    ) -> None:
        self.inverse, self.cross, self.x, self.rho = inverse, cross, x, rho
        self.alpha = inverse(y[None])
        self.mean: Float[np.ndarray, "n C"] = multiply(cross, self.alpha)[0]

    def signals(self, kernel: EmpiricalKernel, symmetric: bool = True) -> Signals:
        """Those of `linear.predict` that need no solve. A `symmetric` ensemble has no use for `second_y`."""
        alpha = np.concatenate([self.alpha, self.inverse(kernel.outputs[None])])
        f, own, first = self._pass(kernel, alpha)
        _, own_again, second = self._pass(kernel, (first - alpha)[1 if symmetric else 0 :])
        shared = multiply(self.cross, np.concatenate([alpha[1:], first, second]))
        names = ("first_y", "first_f", "second_f") if symmetric else ("first_y", "first_f", "second_y", "second_f")
        changes = dict(zip(names, np.concatenate([own, own_again]) - shared[1:], strict=True))
        return {"a0": f - shared[0], **changes}

    def _pass(self, kernel: EmpiricalKernel, alpha: Stack) -> tuple[np.ndarray, np.ndarray, Stack]:
        """f(x), T(x,X) alpha, and G (T(X,X) + rho I) alpha."""
        at_train, f, products = kernel.apply_and_predict(alpha, self.x)
        return f, products, self.inverse(at_train + self.rho * alpha)


class BuiltInExpansion(Expansion):
    """About the infinite-width NTK of an MLP or CNN. It holds one N x N matrix, and Tbar(x, X).

    `ridge` is rho over the mean diagonal of Tbar(X,X).
    """

    def __init__(
        self, net: Network, x_train: np.ndarray, y: Float[np.ndarray, "N C"], x: np.ndarray, ridge: float = 0.0
    ) -> None:
        self.net, self.x_train = net, x_train
        matrix = infinite.ntk(net, x_train, x_train)
        rho = ridge * float(matrix.diagonal().mean())
        matrix[np.diag_indices_from(matrix)] += rho
        super().__init__(PseudoInverse(matrix, overwrite=True), infinite.ntk(net, x, x_train), y, x, rho)

    def members(self, seed: int, indices: Sequence[int]) -> Iterator[Signals]:
        """The signals of these members, one at a time."""
        for index in indices:
            weights = draw(self.net, self.x_train.shape[1:], seed, index)
            yield self.signals(LayerwiseKernel(self.net, weights, self.x_train))

    def shares(self, seed: int, indices: Sequence[int]) -> Iterator[Shares]:
        """Each member's share of the four terms at each point. A term is the mean of its shares."""
        return shares(self.members(seed, indices), len(indices))
