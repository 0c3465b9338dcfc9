"""Members trained by gradient descent, each with its linear twin.

The twin of g is g linearised about where its training starts: g0(x) + T(x,X) T(X,X)^+ (Y - g0(X)).
So the twin of `gd_a` is `lin_a` with the shared draw's kernel as its reference.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from jaxtyping import Float

from predvar.analysis.predictions import Model
from predvar.choices.constructions import SHARED, Construction, Draw, draws
from predvar.ensembles.descent import NetworkDescent
from predvar.ensembles.monitor import Monitor
from predvar.ensembles.span import Projected, Span
from predvar.kernels.layerwise import LayerwiseKernel, evaluate
from predvar.kernels.solvers import PseudoInverse, largest_eigenvalue, solve
from predvar.models.networks import Network, Weights, draw


class Initial:
    """One draw of the weights, and its kernel. Given a span, both are in its coordinates."""

    def __init__(self, net: Network, drawn: dict[str, np.ndarray], x_train: np.ndarray, span: Span | None) -> None:
        self.net, self.drawn = net, drawn
        self.weights = span.reduce({name: w.astype(np.float64) for name, w in drawn.items()}) if span else drawn
        self.kernel = LayerwiseKernel(net, self.weights, span.x if span else x_train)
        self._last: tuple[Projected, np.ndarray] | None = None

    @cached_property
    def curvature(self) -> float:
        return largest_eigenvalue(self.kernel)

    def evaluate(self, weights: Weights, x: np.ndarray | Projected) -> Float[np.ndarray, "n C"]:
        """f(x) with these weights, or with any that were trained from them."""
        return evaluate(self.net, weights, *self._inputs(x))

    def predict(self, alpha: np.ndarray, x: np.ndarray | Projected) -> tuple[np.ndarray, np.ndarray]:
        """f(x) and T(x, X) alpha."""
        inputs, offset = self._inputs(x)
        return self.kernel.predict(alpha, inputs, offset=offset)

    def _inputs(self, x: np.ndarray | Projected) -> tuple[np.ndarray, np.ndarray | None]:
        """With their offset, which is kept, since every member asks the shared draw about the same points."""
        if not isinstance(x, Projected):
            return x, None
        if self._last is None or self._last[0] is not x:
            self._last = x, x.offset(self.net, self.drawn)
        return x.coordinates, self._last[1]


class PairedMember:
    """One member under several constructions. Weights and coefficients are kept by the model's name.

    With a `span`, it trains on `span.x`, its weights are reduced ones, and it predicts at projected points.
    `sibling` is another member of the same ensemble, whose shared draw is used again if there is only one.
    """

    def __init__(
        self,
        net: Network,
        x_train: np.ndarray,
        seed: int,
        member: int,
        constructions: Sequence[Construction],
        span: Span | None = None,
        sibling: "PairedMember | None" = None,
        shared_draws: int = 1,
    ) -> None:
        def initial(index: int) -> Initial:
            if sibling and index == SHARED and shared_draws == 1:
                return sibling.initial[Draw.SHARED]
            return Initial(net, draw(net, x_train.shape[1:], seed, index), x_train, span)

        self.net, self.x_train, self.constructions = net, span.x if span else x_train, constructions
        self.initial: dict[Draw, Initial] = draws(initial, member, constructions, shared_draws)
        self.at_train = {name: each.kernel.outputs for name, each in self.initial.items()}

    def _twinned(self, start: Draw) -> list[Construction]:
        """The constructions that start from this draw and have a twin."""
        return [each for each in self.constructions if each.start == start and each.has_twin]

    def train(
        self,
        construction: Construction,
        descent: NetworkDescent,
        y: np.ndarray,
        monitor: Monitor | None = None,
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Trained weights and loss curve. The frozen draws only shift the targets."""
        start, targets = self.initial[construction.start], y - construction.output(0.0, self.at_train)
        return descent(start.weights, targets, lambda: start.curvature, monitor)

    def fit_twins(self, y: np.ndarray, reference: PseudoInverse) -> dict[str, Float[np.ndarray, "N C"]]:
        """Each twin's coefficients."""
        coefficients: dict[str, np.ndarray] = {}
        for start, initial in self.initial.items():
            if group := self._twinned(start):
                residuals = np.stack([y - each.output(self.at_train[start], self.at_train) for each in group])
                solved, _ = solve(initial.kernel, residuals, reference)
                coefficients |= {each.model("lin"): alpha for each, alpha in zip(group, solved, strict=True)}
        return coefficients

    def predict(
        self, trained: Mapping[str, Weights], coefficients: Mapping[str, np.ndarray], x: np.ndarray | Projected
    ) -> dict[Model, Float[np.ndarray, "n C"]]:
        """Each trained model and each twin at x."""
        before, changes = {}, dict[str, np.ndarray]()
        for start, initial in self.initial.items():
            if twins := [each.model("lin") for each in self._twinned(start)]:
                alpha = np.stack([coefficients[twin] for twin in twins])
                before[start], products = initial.predict(alpha, x)
                changes.update(zip(twins, products, strict=True))
            else:
                before[start] = initial.evaluate(initial.weights, x)
        predictions = {}
        for construction in self.constructions:
            model, twin = Model.of("gd", construction), Model.of("lin", construction)
            after = self.initial[construction.start].evaluate(trained[model.name], x)
            predictions[model] = construction.output(after, before)
            if construction.has_twin:
                predictions[twin] = construction.output(before[construction.start], before) + changes[twin.name]
        return predictions

    def kernel_drift(self, construction: Construction, trained: Weights) -> float:
        """|T after training - T before| / |T before| on the training set, in the Frobenius norm."""
        before = self.initial[construction.start].kernel.gram()
        after = LayerwiseKernel(self.net, trained, self.x_train).gram()
        return float(np.linalg.norm(after - before) / np.linalg.norm(before))
