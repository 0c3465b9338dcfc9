"""An MLP in the span of its training inputs.

Every gradient of the first layer lies in that span. So with fewer inputs than dimensions, the same network trains on
their N coordinates, exactly and far more cheaply. The part of another point that lies outside the span meets only
weights that never move, and adds a fixed offset to the first layer.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy.linalg
from jaxtyping import Float

from predvar.models.networks import Network, Weights


class Projected(NamedTuple):
    """Points as their coordinates in the span, and what is left of them, over the root of their dimension."""

    coordinates: Float[np.ndarray, "n N"]
    outside: Float[np.ndarray, "n d"]

    def offset(self, net: Network, weights: Weights) -> Float[np.ndarray, "n h"]:
        """What the outside parts add to the first layer of a network with these whole weights."""
        return net.sigma_w * (self.outside @ weights["W1"].astype(np.float64))


class Span:
    """`x` is the training inputs' own coordinates."""

    def __init__(self, x_train: np.ndarray) -> None:
        self.basis, triangle = scipy.linalg.qr(x_train.reshape(len(x_train), -1).T, mode="economic")
        # The factor undoes the change of fan-in.
        self.scale = math.sqrt(len(x_train) / len(self.basis))
        self.x = np.ascontiguousarray(triangle.T * self.scale)

    @staticmethod
    def saves_work(net: Network, x_train: np.ndarray) -> bool:
        return not net.convolutional and len(x_train) < x_train[0].size

    def project(self, x: np.ndarray) -> Projected:
        x = x.reshape(len(x), -1)
        along = x @ self.basis
        return Projected(along * self.scale, (x - along @ self.basis.T) / math.sqrt(len(self.basis)))

    def reduce(self, weights: Weights) -> dict[str, np.ndarray]:
        """The weights of the same network on coordinates, in their own precision."""
        return {**weights, "W1": self.basis.astype(weights["W1"].dtype, copy=False).T @ weights["W1"]}

    def restore(self, drawn: Weights, trained: Weights) -> dict[str, np.ndarray]:
        """The whole weights of a network that was `trained` from the reduced form of `drawn`."""
        return {**trained, "W1": drawn["W1"] + self.basis @ (trained["W1"] - self.basis.T @ drawn["W1"])}
