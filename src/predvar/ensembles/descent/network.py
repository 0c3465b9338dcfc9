"""Descent for a built-in network on fixed inputs."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.linalg

from predvar.ensembles.descent.flow import EPS, Flow
from predvar.ensembles.descent.loop import Descent
from predvar.ensembles.descent.momentum import Momentum
from predvar.ensembles.monitor import Monitor
from predvar.kernels import infinite
from predvar.models.networks.base import Network, Weights, forward
from predvar.specs import training as specs


class NetworkDescent:
    """By the method that `spec` names.

    An MLP's first layer moves only in the span of the inputs. When they are fewer than their dimension,
    training runs in an orthonormal basis of that span, which is exact and far cheaper.
    """

    def __init__(self, net: Network, x: np.ndarray, spec: specs.Descent) -> None:
        self.spec, self.dtype, self.basis = spec, np.dtype(spec.precision), None
        shared, fused = (partial(forward, net), spec.tolerance, spec.max_steps), not net.convolutional
        self.descent: Descent
        if spec.method == "flow":
            self.descent = Flow(*shared, infinite.kernels(net, x, x)[1], fused)
        else:
            self.descent = Momentum(*shared, spec.momentum, fused)
        if not net.convolutional and len(x) < x[0].size:
            basis, triangle = scipy.linalg.qr(x.reshape(len(x), -1).T, mode="economic")
            # The factor undoes the change of fan-in.
            self.basis, x = basis.astype(self.dtype), triangle.T * math.sqrt(len(x) / x[0].size)
        self.x = np.ascontiguousarray(x, self.dtype)

    def __call__(
        self, weights: Weights, y: np.ndarray, curvature: Callable[[], float], monitor: Monitor | None = None
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The trained weights and the loss curve. `curvature` gives the member's lambda_max, if the method needs it."""
        rate = self.spec.step_size * EPS if self.spec.method == "flow" else self.spec.step_size / curvature()
        start = {name: np.asarray(w, self.dtype) for name, w in weights.items()}
        reduced = start if self.basis is None else start | {"W1": self.basis.T @ start["W1"]}
        trained, losses = self.descent(reduced, self.x, y.astype(self.dtype), rate, monitor)
        if self.basis is not None:
            trained["W1"] = start["W1"] + self.basis @ (trained["W1"] - reduced["W1"])
        return trained, losses
