"""Members trained by gradient descent, each with its linear twin.

The twin of g is g linearised about where its training starts: g0(x) + T(x,X) T(X,X)^+ (Y - g0(X)).
So the twin of `gd_a` is `lin_a` with the shared draw's kernel as its reference.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from jaxtyping import Float

from predvar.ensembles.constructions import CONSTRUCTIONS, draws
from predvar.ensembles.descent import NetworkDescent
from predvar.ensembles.monitor import Monitor
from predvar.kernels.layerwise import LayerwiseKernel, evaluate
from predvar.kernels.solvers import PseudoInverse, largest_eigenvalue, solve
from predvar.models.networks import Network, Weights
from predvar.models.weights import draw


class PairedMember:
    """One member under the constructions named by `suffixes`."""

    def __init__(self, net: Network, x_train: np.ndarray, seed: int, member: int, suffixes: list[str]) -> None:
        self.net, self.x_train, self.suffixes = net, x_train, suffixes
        self.initial = draws(lambda index: draw(net, x_train.shape[1:], seed, index), member, suffixes)
        self.kernels = {name: LayerwiseKernel(net, weights, x_train) for name, weights in self.initial.items()}
        self.at_train = {name: kernel.outputs for name, kernel in self.kernels.items()}

    @cached_property
    def _curvature(self) -> dict[str, float]:
        return {name: largest_eigenvalue(kernel) for name, kernel in self.kernels.items()}

    def _starting_from(self, name: str) -> list[str]:
        return [suffix for suffix in self.suffixes if CONSTRUCTIONS[suffix].start == name]

    def train(
        self, suffix: str, descent: NetworkDescent, y: np.ndarray, step_size: float, monitor: Monitor | None = None
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Trained weights and loss curve. The frozen draws only shift the targets."""
        construction = CONSTRUCTIONS[suffix]
        targets = y - construction.output(0.0, self.at_train)
        return descent(
            self.initial[construction.start], targets, step_size / self._curvature[construction.start], monitor
        )

    def fit_twins(self, y: np.ndarray, reference: PseudoInverse) -> dict[str, Float[np.ndarray, "N C"]]:
        """Each twin's coefficients."""
        coefficients: dict[str, np.ndarray] = {}
        for name, kernel in self.kernels.items():
            if suffixes := self._starting_from(name):
                residuals = np.stack([y - CONSTRUCTIONS[s].output(kernel.outputs, self.at_train) for s in suffixes])
                coefficients |= zip(suffixes, solve(kernel, residuals, reference)[0], strict=True)
        return coefficients

    def predict(
        self, trained: Mapping[str, Weights], coefficients: Mapping[str, np.ndarray], x: np.ndarray
    ) -> dict[str, Float[np.ndarray, "n C"]]:
        """`gd<suffix>` and `lin<suffix>` at x."""
        initial, changes = {}, dict[str, np.ndarray]()
        for name, kernel in self.kernels.items():
            if suffixes := self._starting_from(name):
                initial[name], products = kernel.predict(np.stack([coefficients[s] for s in suffixes]), x)
                changes.update(zip(suffixes, products, strict=True))
            else:
                initial[name] = evaluate(self.net, self.initial[name], x)
        predictions = {}
        for suffix in self.suffixes:
            construction = CONSTRUCTIONS[suffix]
            predictions[f"gd{suffix}"] = construction.output(evaluate(self.net, trained[suffix], x), initial)
            predictions[f"lin{suffix}"] = construction.output(initial[construction.start], initial) + changes[suffix]
        return predictions

    def kernel_drift(self, suffix: str, trained: Weights) -> float:
        """|T after training - T before| / |T before| on the training set, in the Frobenius norm."""
        before = self.kernels[CONSTRUCTIONS[suffix].start].gram()
        after = LayerwiseKernel(self.net, trained, self.x_train).gram()
        return float(np.linalg.norm(after - before) / np.linalg.norm(before))
