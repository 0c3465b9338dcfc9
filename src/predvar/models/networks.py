"""The MLP and the CNN in NTK parametrisation.

    z[l] = sigma_w / sqrt(fan_in) * x[l-1] @ W[l] + sigma_b * b[l],    x[l] = phi(z[l])

Weights are stored unscaled as `W1, b1, W2, ...`. The last layer is a dense readout with no activation.
"""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from predvar.errors import PredvarError
from predvar.models.activations import ACTIVATIONS
from predvar.models.convolution import convolve

Weights = Mapping[str, Any]
Shape = tuple[int, ...]


class Network(nn.Module):
    """What the MLP and the CNN share. `depth` counts hidden layers."""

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

    @nn.compact
    def __call__(self, x: Float[Array, "n ..."]) -> Float[Array, "n outputs"]:
        def normal(key: Array, shape: Shape) -> Array:
            return jax.random.normal(key, shape, jnp.float32)

        shapes = weight_shapes(self, x.shape[1:])
        weights = {name: self.param(name, normal, shape).astype(float) for name, shape in shapes.items()}
        return forward(self, weights, jnp.asarray(x, float))


class MLP(Network):
    """Dense hidden layers of `width` neurons. Inputs of any shape are flattened."""


class CNN(Network):
    """3 x 3 convolutions of `width` channels with SAME padding, on images of shape (H, W, C)."""

    stride: int = 1


def build(spec: Mapping[str, Any], width: int, outputs: int) -> Network:
    """The network that a `network` entry of the settings describes."""
    shared = {name: spec[name] for name in ("depth", "activation", "sigma_w", "sigma_b")}
    if spec["kind"] == "cnn":
        return CNN(width=width, outputs=outputs, stride=spec["stride"], **shared)
    return MLP(width=width, outputs=outputs, **shared)


def layers(net: Network) -> range:
    """Layer numbers, the readout last."""
    return range(1, net.depth + 2)


def weight_shapes(net: Network, example: Shape) -> dict[str, Shape]:
    """The shape of each weight, for inputs of shape `example`."""
    shapes: dict[str, Shape] = {}
    for layer in layers(net):
        size = net.width if layer <= net.depth else net.outputs
        if isinstance(net, CNN) and layer <= net.depth:
            if len(example) != 3:
                raise PredvarError(f"a CNN needs images of shape (H, W, C), not inputs of shape {example}")
            rows, columns, channels = example
            shapes[f"W{layer}"] = (3, 3, channels, size)
            example = (-(-rows // net.stride), -(-columns // net.stride), size)
        else:
            shapes[f"W{layer}"] = (math.prod(example), size)
            example = (size,)
        shapes[f"b{layer}"] = (size,)
    return shapes


def gain(net: Network, w: Array) -> float:
    """sigma_w / sqrt(fan_in)."""
    return net.sigma_w / math.sqrt(math.prod(w.shape[:-1]))


def linear(net: Network, w: Array, x: Array) -> Array:
    """One layer without its bias."""
    product = convolve(x, w, net.stride) if w.ndim == 4 else x.reshape(len(x), -1) @ w
    return gain(net, w) * product


def affine(net: Network, weights: Weights, layer: int, x: Array) -> Array:
    """The pre-activations of one layer."""
    return linear(net, weights[f"W{layer}"], x) + net.sigma_b * weights[f"b{layer}"]


def forward(net: Network, weights: Weights, x: Float[Array, "n ..."]) -> Float[Array, "n outputs"]:
    """f(x), in the precision of its arguments."""
    *hidden, readout = layers(net)
    for layer in hidden:
        x = ACTIVATIONS[net.activation](affine(net, weights, layer, x))
    return affine(net, weights, readout, x)
