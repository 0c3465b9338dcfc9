"""Members trained by gradient descent, each with its linear twin.

The twin of g is g linearised about where its training starts: g0(x) + T(x,X) T(X,X)^+ (Y - g0(X)).
So the twin of `gd_a` is `lin_a` with the shared draw's kernel as its reference.
"""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from jaxtyping import Float

from predvar.ensembles.constructions.base import Construction, Draw, draws
from predvar.ensembles.descent.network import NetworkDescent
from predvar.ensembles.monitor import Monitor
from predvar.kernels.layerwise import LayerwiseKernel, evaluate
from predvar.kernels.solvers import PseudoInverse, largest_eigenvalue, solve
from predvar.models.networks.base import Network, Weights
from predvar.models.weights import draw


class PairedMember:
    """One member under several constructions. Results are keyed by the model's name, such as `gd_c` or `lin_c`."""

    def __init__(
        self, net: Network, x_train: np.ndarray, seed: int, member: int, constructions: Sequence[Construction]
    ) -> None:
        self.net, self.x_train, self.constructions = net, x_train, constructions
        self.initial = draws(lambda index: draw(net, x_train.shape[1:], seed, index), member, constructions)
        self.kernels = {name: LayerwiseKernel(net, weights, x_train) for name, weights in self.initial.items()}
        self.at_train = {name: kernel.outputs for name, kernel in self.kernels.items()}
        self._curvatures: dict[Draw, float] = {}

    def _curvature(self, start: Draw) -> float:
        if start not in self._curvatures:
            self._curvatures[start] = largest_eigenvalue(self.kernels[start])
        return self._curvatures[start]

    def _starting_from(self, start: Draw) -> list[Construction]:
        return [construction for construction in self.constructions if construction.start == start]

    def train(
        self,
        construction: Construction,
        descent: NetworkDescent,
        y: np.ndarray,
        monitor: Monitor | None = None,
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Trained weights and loss curve. The frozen draws only shift the targets."""
        targets = y - construction.output(0.0, self.at_train)
        return descent(self.initial[construction.start], targets, partial(self._curvature, construction.start), monitor)

    def fit_twins(self, y: np.ndarray, reference: PseudoInverse) -> dict[str, Float[np.ndarray, "N C"]]:
        """Each twin's coefficients."""
        coefficients: dict[str, np.ndarray] = {}
        for start, kernel in self.kernels.items():
            if group := self._starting_from(start):
                residuals = np.stack([y - each.output(kernel.outputs, self.at_train) for each in group])
                solved, _ = solve(kernel, residuals, reference)
                coefficients |= {each.model("lin"): alpha for each, alpha in zip(group, solved, strict=True)}
        return coefficients

    def predict(
        self, trained: Mapping[str, Weights], coefficients: Mapping[str, np.ndarray], x: np.ndarray
    ) -> dict[str, Float[np.ndarray, "n C"]]:
        """Each trained model and each twin at x."""
        initial, changes = {}, dict[str, np.ndarray]()
        for start, kernel in self.kernels.items():
            if twins := [each.model("lin") for each in self._starting_from(start)]:
                initial[start], products = kernel.predict(np.stack([coefficients[twin] for twin in twins]), x)
                changes.update(zip(twins, products, strict=True))
            else:
                initial[start] = evaluate(self.net, self.initial[start], x)
        predictions = {}
        for construction in self.constructions:
            model, twin = construction.model("gd"), construction.model("lin")
            predictions[model] = construction.output(evaluate(self.net, trained[model], x), initial)
            predictions[twin] = construction.output(initial[construction.start], initial) + changes[twin]
        return predictions

    def kernel_drift(self, construction: Construction, trained: Weights) -> float:
        """|T after training - T before| / |T before| on the training set, in the Frobenius norm."""
        before = self.kernels[construction.start].gram()
        after = LayerwiseKernel(self.net, trained, self.x_train).gram()
        return float(np.linalg.norm(after - before) / np.linalg.norm(before))
