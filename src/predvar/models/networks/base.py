"""What every network in NTK parametrisation shares.

    z[l] = sigma_w / sqrt(fan_in) * x[l-1] @ W[l] + sigma_b * b[l],    x[l] = phi(z[l])

Weights are stored unscaled as `W1, b1, W2, ...`. The last layer is a dense readout with no activation.
"""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from predvar.errors import PredvarError
from predvar.models.activations import ACTIVATIONS

Weights = Mapping[str, Any]
Shape = tuple[int, ...]


class Network(nn.Module):
    """`depth` counts hidden layers. A variant says what a hidden layer is, in the methods marked `nowrap`."""

    convolutional: ClassVar[bool] = False

    width: int = 512
    depth: int = 2
    outputs: int = 1
    activation: str = "relu"
    sigma_w: float = 2**0.5
    sigma_b: float = 1.0

    def __post_init__(self) -> None:
        for name in ("width", "depth", "outputs", "stride"):
            value = getattr(self, name, 1)
            if not isinstance(value, Integral) or value < 1:
                raise PredvarError(f"{name} must be a whole number of at least 1, not {value!r}")
        if self.activation not in ACTIVATIONS:
            raise PredvarError(f"activation must be one of {', '.join(ACTIVATIONS)}, not {self.activation!r}")
        scales = (self.sigma_w, self.sigma_b)
        if not all(isinstance(s, Real) and 0 <= float(s) < math.inf for s in scales) or self.sigma_w == 0:
            raise PredvarError(f"sigma_w must be above 0 and sigma_b at least 0, not {scales}")
        super().__post_init__()

    @nn.nowrap
    def hidden_shapes(self, example: Shape) -> tuple[Shape, Shape]:
        """The shapes of a hidden layer's weights and of its output, for an input of shape `example`."""
        raise NotImplementedError

    @nn.nowrap
    def multiply(self, x: Array, w: Array) -> Array:
        """A layer's input times its weights."""
        return x.reshape(len(x), -1) @ w

    @nn.compact
    def __call__(self, x: Float[Array, "n ..."]) -> Float[Array, "n outputs"]:
        def normal(key: Array, shape: Shape) -> Array:
            return jax.random.normal(key, shape, jnp.float32)

        shapes = weight_shapes(self, x.shape[1:])
        weights = {name: self.param(name, normal, shape).astype(float) for name, shape in shapes.items()}
        return forward(self, weights, jnp.asarray(x, float))


def layers(net: Network) -> range:
    """Layer numbers, the readout last."""
    return range(1, net.depth + 2)


def weight_shapes(net: Network, example: Shape) -> dict[str, Shape]:
    """The shape of each weight, for inputs of shape `example`."""
    shapes: dict[str, Shape] = {}
    *hidden, readout = layers(net)
    for layer in hidden:
        shapes[f"W{layer}"], example = net.hidden_shapes(example)
        shapes[f"b{layer}"] = (net.width,)
    return shapes | {f"W{readout}": (math.prod(example), net.outputs), f"b{readout}": (net.outputs,)}


def gain(net: Network, w: Array) -> float:
    """sigma_w / sqrt(fan_in)."""
    return net.sigma_w / math.sqrt(math.prod(w.shape[:-1]))


def linear(net: Network, w: Array, x: Array) -> Array:
    """One layer without its bias."""
    return gain(net, w) * net.multiply(x, w)


def affine(net: Network, weights: Weights, layer: int, x: Array) -> Array:
    """The pre-activations of one layer."""
    return linear(net, weights[f"W{layer}"], x) + net.sigma_b * weights[f"b{layer}"]


def forward(
    net: Network, weights: Weights, x: Float[Array, "n ..."], offset: Array | None = None
) -> Float[Array, "n outputs"]:
    """f(x), in the precision of its arguments. `offset` is added to the first layer's pre-activations."""
    *hidden, readout = layers(net)
    for layer in hidden:
        z = affine(net, weights, layer, x)
        x = ACTIVATIONS[net.activation](z + offset if layer == 1 and offset is not None else z)
    return affine(net, weights, readout, x)
