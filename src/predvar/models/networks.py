"""The MLP and the CNN in NTK parametrisation, and the draw of their weights.

    z[l] = sigma_w / sqrt(fan_in) * x[l-1] @ W[l] + sigma_b * b[l],    x[l] = phi(z[l])

Weights are stored unscaled as `W1, b1, W2, ...`. The last layer is a dense readout with no activation.

They are drawn on the host in float32, as a function of (seed, width, member) alone. So they are the same on every
device and in every precision, and a new width costs no compilation.
"""

import math
from collections.abc import Mapping
from dataclasses import fields
from numbers import Integral, Real
from pkgutil import resolve_name
from typing import Any, ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from predvar.choices.activations import ACTIVATIONS
from predvar.choices.constructions import SHARED
from predvar.choices.networks import NTK_NETWORKS, Architecture
from predvar.errors import PredvarError
from predvar.models.convolution import convolve
from predvar.models.functions import activation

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
        x = activation(net.activation)(z + offset if layer == 1 and offset is not None else z)
    return affine(net, weights, readout, x)


class MLP(Network):
    """Dense hidden layers of `width` neurons. Inputs of any shape are flattened.

    Args:
        width: The number of neurons in each hidden layer.
        depth: The number of hidden layers.
        outputs: The number of outputs of the dense readout.
        activation: The name of the activation, such as "relu", "erf" or "softplus".
        sigma_w: The scale of the weights, in the NTK parametrisation.
        sigma_b: The scale of the biases.

    Example:
        >>> import numpy as np, predvar
        >>> net, x = predvar.MLP(width=64, depth=2, activation="erf"), np.eye(4)
        >>> nngp, ntk = predvar.infinite_kernels(net, x, x[:3])
        >>> ntk.shape
        (4, 3)
    """

    @nn.nowrap
    def hidden_shapes(self, example: Shape) -> tuple[Shape, Shape]:
        return (math.prod(example), self.width), (self.width,)


class CNN(Network):
    """3 x 3 convolutions of `width` channels with SAME padding, on images of shape (H, W, C).

    Args:
        width: The number of channels in each hidden layer.
        depth: The number of hidden layers.
        outputs: The number of outputs of the dense readout.
        activation: The name of the activation, such as "relu", "erf" or "softplus".
        sigma_w: The scale of the weights, in the NTK parametrisation.
        sigma_b: The scale of the biases.
        stride: The stride of each convolution.

    Example:
        >>> import numpy as np, predvar
        >>> net, images = predvar.CNN(width=8, depth=1, stride=2), np.ones((5, 6, 6, 3))
        >>> nngp, ntk = predvar.infinite_kernels(net, images, images)
        >>> ntk.shape
        (5, 5)
    """

    convolutional: ClassVar[bool] = True

    stride: int = 1

    @nn.nowrap
    def hidden_shapes(self, example: Shape) -> tuple[Shape, Shape]:
        if len(example) != 3:
            raise PredvarError(f"a CNN needs images of shape (H, W, C), not inputs of shape {example}")
        rows, columns, channels = example
        return (3, 3, channels, self.width), (-(-rows // self.stride), -(-columns // self.stride), self.width)

    @nn.nowrap
    def multiply(self, x: Array, w: Array) -> Array:
        return convolve(x, w, self.stride) if w.ndim == 4 else Network.multiply(self, x, w)


def build(kind: str, width: int, outputs: int, **options: Any) -> Network:
    """The entry `kind` of `NTK_NETWORKS`. Options that it does not have, such as an MLP's stride, are ignored."""
    module = resolve_name(NTK_NETWORKS[kind].module)
    known = options.keys() & {field.name for field in fields(module)}
    return module(width=width, outputs=outputs, **{name: options[name] for name in known})


def architecture_of(net: object) -> Architecture | None:
    """The entry of a built-in network. A subclass may compute anything, so it has none."""
    return next((entry for entry in NTK_NETWORKS.values() if type(net) is resolve_name(entry.module)), None)


def generator(seed: int, width: int, member: int) -> np.random.Generator:
    """The random stream of one member."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(width, member - SHARED)))


def draw(net: Network, example: Shape, seed: int, member: int) -> dict[str, np.ndarray]:
    """Standard normal weights for inputs of shape `example`."""
    rng = generator(seed, net.width, member)
    return {name: rng.standard_normal(shape, np.float32) for name, shape in weight_shapes(net, example).items()}
