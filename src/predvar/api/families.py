"""Where members and their reference kernel come from: a built-in network, or any other model."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import flax.linen as nn
import jax
import numpy as np

from predvar.api.inputs import whole_number
from predvar.choices.networks import Architecture
from predvar.ensembles import linear
from predvar.ensembles.custom import REFERENCES, CustomModel
from predvar.errors import PredvarError
from predvar.kernels import infinite
from predvar.kernels.layerwise import LayerwiseKernel
from predvar.kernels.solvers import EmpiricalKernel, PseudoInverse
from predvar.models.networks import Network, draw, weight_shapes
from predvar.models.sizes import RUNTIME_BYTES, linear_member_bytes, network_size
from predvar.store.machine import require_memory

MOST_LAYERS = 250
FIRST_ORDER_ENTRIES = 2**27
"""The most entries of Tbar(x, X) that are held at once for the first-order terms, whose members are never kept."""


def refuse_bound(model: Any) -> None:
    """Members would draw new weights in place of those that a Linen module, or a part of it, is bound to."""
    if not isinstance(model, nn.Module):
        return
    if model.scope is not None:
        raise PredvarError(
            f"a bound {type(model).__name__} has one fixed set of weights, but every member draws its own: pass the "
            "module without `bind`, or keep it as a frozen layer by calling it from a function, `lambda x: bound(x)`"
        )
    for part in jax.tree.leaves([getattr(model, field.name, None) for field in fields(model)]):
        refuse_bound(part)


class BuiltIn:
    """Draws of the MLP or CNN, with the infinite-width NTK as their reference."""

    draws, symmetric, takes_indices = 0, True, False

    def __init__(
        self, net: Network, architecture: Architecture, train: np.ndarray, seed: int, first_order: bool
    ) -> None:
        self.net, self.train, self.seed = net, train, seed
        self.output_shape: tuple[int, ...] = (net.outputs,)
        self.entries_per_point = max(len(train), 64 * net.outputs)
        whole_number("depth", net.depth, 1, MOST_LAYERS)
        weight_shapes(net, train.shape[1:])
        outline = architecture.outline(net.width, net.depth, getattr(net, "stride", 1))
        size = network_size(outline, train.shape[1:], net.outputs)
        lower = "the width or the number of training points"
        if first_order:
            values = 3 * len(train) ** 2 + FIRST_ORDER_ENTRIES + 4 * size.weights + 14 * len(train) * size.units
            require_memory(RUNTIME_BYTES + 8 * values, "one member", lower)
        else:
            need = linear_member_bytes(size, len(train), net.outputs)
            require_memory(need, "one member", f"{lower}, or ask for the first-order terms alone")

    def kernel(self, index: int) -> EmpiricalKernel:
        return LayerwiseKernel(self.net, draw(self.net, self.train.shape[1:], self.seed, index), self.train)

    def reference(self, x: np.ndarray, tick: Callable[[], object]) -> tuple[np.ndarray, np.ndarray]:
        """Tbar(x, X), and the mean of f(X) over draws."""
        return infinite.ntk(self.net, x, self.train), np.zeros(())

    def functional_noise(self, x: np.ndarray, inverse: PseudoInverse) -> np.ndarray:
        """The variance of one output at infinite width, given the inverse of Tbar(X, X) with its ridge."""
        nngp, variance = infinite.kernels(self.net, self.train, self.train)[0], infinite.prior_variance(self.net, x)
        for part in linear.chunks(len(x), len(self.train)):
            nngp_cross, cross = infinite.kernels(self.net, x[part], self.train)
            variance[part] = linear.infinite_width_variance(
                variance[part], nngp_cross, nngp, inverse(cross.T[None])[0].T
            )
        return variance


class Sampled:
    """Draws of any other model, with the mean kernel of separate draws as their reference."""

    symmetric = False

    def __init__(self, model: Any, train: np.ndarray, x_eval: np.ndarray, seed: int, draws: int, whole: bool) -> None:
        self.model, self.draws = CustomModel(model, train, seed, whole), draws
        self.kernel, self.takes_indices = self.model.kernel, self.model.takes_indices
        self.output_shape, outputs = self.model.output_shape, self.model.outputs
        size = len(train) * outputs
        self.entries_per_point = max(size, 64) * outputs
        require_memory(
            8 * (6 * size**2 + (4 * outputs + 16) * self.model.size) + 2**30,
            f"a model with {self.model.size:,} parameters and a {size:,} x {size:,} kernel",
            "the size of the model or the number of training points",
        )
        self.model.check_points("x_train", train)
        self.model.check_points("x_eval", x_eval)
        self.model.check()

    def reference(self, x: np.ndarray, tick: Callable[[], object]) -> tuple[np.ndarray, np.ndarray]:
        kernels = outputs = np.zeros(())
        for index in range(self.draws):
            kernel = self.model.kernel(index, REFERENCES)
            kernels, outputs = kernels + kernel.cross(x), outputs + kernel.outputs
            tick()
        return kernels / self.draws, outputs / self.draws
