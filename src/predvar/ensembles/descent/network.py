"""Descent for a built-in network on fixed inputs."""

from collections.abc import Callable
from functools import partial

import numpy as np

from predvar.ensembles.descent.flow import EPS, Flow
from predvar.ensembles.descent.loop import Descent
from predvar.ensembles.descent.momentum import Momentum
from predvar.ensembles.monitor import Monitor
from predvar.ensembles.span import Span
from predvar.kernels import infinite
from predvar.models.networks.base import Network, Weights, forward
from predvar.specs import training as specs


class NetworkDescent:
    """By the method that `spec` names, and in the span of the inputs where that is cheaper."""

    def __init__(self, net: Network, x: np.ndarray, spec: specs.Descent) -> None:
        self.spec, self.dtype = spec, np.dtype(spec.precision)
        shared, fused = (partial(forward, net), spec.tolerance, spec.max_steps), not net.convolutional
        self.descent: Descent
        if spec.method == "flow":
            self.descent = Flow(*shared, infinite.kernels(net, x, x)[1], fused)
        else:
            self.descent = Momentum(*shared, spec.momentum, fused)
        self.span = Span(x) if Span.saves_work(net, x) else None
        self.x = np.ascontiguousarray(self.span.x if self.span else x, self.dtype)

    def __call__(
        self, weights: Weights, y: np.ndarray, curvature: Callable[[], float], monitor: Monitor | None = None
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The trained weights and the loss curve. `curvature` gives the member's lambda_max, if the method needs it."""
        rate = self.spec.step_size * EPS if self.spec.method == "flow" else self.spec.step_size / curvature()
        start = {name: np.asarray(w, self.dtype) for name, w in weights.items()}
        reduced = self.span.reduce(start) if self.span else start
        trained, losses = self.descent(reduced, self.x, y.astype(self.dtype), rate, monitor)
        if self.span:
            trained["W1"] = start["W1"] + self.span.expand(trained["W1"] - reduced["W1"])
        return trained, losses
