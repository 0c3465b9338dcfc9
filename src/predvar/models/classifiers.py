"""The networks that SGD trains, and the draw of their initial variables."""

import math
from dataclasses import dataclass
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any, Protocol

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict
from jaxtyping import Array, Float

from predvar.choices.networks import NETWORKS
from predvar.errors import PredvarError
from predvar.models import networks
from predvar.models.convolution import convolve


class Trainable(Protocol):
    """What SGD needs of a classifier. Its variables are `params` and `batch_stats`."""

    @property
    def has_modes(self) -> bool:
        """Whether it may compute something else in training than in evaluation."""

    def draw(self, example: tuple[int, ...], seed: int, member: int) -> dict[str, Any]:
        """One member's initial variables, in float32."""

    def apply(self, variables: Any, x: Array, train: bool, /, *, rngs: Any, mutable: Any) -> Any:
        """The logits, and the new `batch_stats`."""


@dataclass(frozen=True)
class NtkNetwork:
    """A network of gradient descent, with the same members."""

    net: networks.Network
    has_modes = False

    def draw(self, example: tuple[int, ...], seed: int, member: int) -> dict[str, Any]:
        return {"params": networks.draw(self.net, example, seed, member), "batch_stats": {}}

    def apply(self, variables: Any, x: Array, train: bool, /, *, rngs: Any, mutable: Any) -> Any:
        return networks.forward(self.net, variables["params"], x), {"batch_stats": {}}


class BuiltInClassifier(nn.Module):
    """In the standard parametrisation. In training it needs a `dropout` key, and updates its `batch_stats`."""

    width: int
    depth: int
    classes: int
    dropout: float = 0.0

    @property
    def has_modes(self) -> bool:
        """True is right for any network. One that says otherwise saves passes of its frozen copies."""
        return True

    @nn.nowrap
    def draw(self, example: tuple[int, ...], seed: int, member: int) -> dict[str, Any]:
        """Initial variables: He-normal kernels, the readout's too; scales and variances 1; biases and means 0."""
        rng = networks.generator(seed, self.width, member)

        def initial(name: str, shape: tuple[int, ...]) -> np.ndarray:
            if name == "kernel":
                return rng.standard_normal(shape, np.float32) * math.sqrt(2 / math.prod(shape[:-1]))
            if name not in ("scale", "var", "bias", "mean"):
                raise PredvarError(f"{type(self).__name__} has a variable {name!r}, so it needs a `draw` of its own")
            return np.full(shape, name in ("scale", "var"), np.float32)

        leaves = {path: initial(path[-1], shape) for path, shape in variable_shapes(self, example).items()}
        return {"batch_stats": {}} | unflatten_dict(leaves)

    def drop(self, x: Array, train: bool) -> Array:
        return nn.Dropout(self.dropout, deterministic=not train)(x)


@cache
def variable_shapes(model: BuiltInClassifier, example: tuple[int, ...]) -> dict[tuple[str, ...], tuple[int, ...]]:
    """The shape of each parameter and batch statistic."""
    traced = jax.eval_shape(lambda: model.init(jax.random.key(0), jnp.zeros((1, *example)), train=False))
    return {path: leaf.shape for path, leaf in sorted(flatten_dict(traced).items())}


class _WithoutBatchNorm(BuiltInClassifier):
    @property
    def has_modes(self) -> bool:
        return self.dropout > 0


class DenseClassifier(_WithoutBatchNorm):
    """`depth` ReLU layers of `width` neurons."""

    @nn.compact
    def __call__(self, x: Float[Array, "n ..."], train: bool) -> Float[Array, "n classes"]:
        x = x.reshape(len(x), -1)
        for _ in range(self.depth):
            x = self.drop(nn.relu(nn.Dense(self.width)(x)), train)
        return nn.Dense(self.classes)(x)


def _strided(x: Array, w: Array, strides: tuple[int, int], *_: Any, **__: Any) -> Array:
    return convolve(x, w, strides[0])


class SmallCNN(_WithoutBatchNorm):
    """`depth` stride-2 convolutions whose channels double from `width`, then one dense ReLU layer."""

    @nn.compact
    def __call__(self, x: Float[Array, "n H W c"], train: bool) -> Float[Array, "n classes"]:
        for layer in range(self.depth):
            x = nn.relu(nn.Conv(self.width * 2**layer, (3, 3), strides=2, conv_general_dilated=_strided)(x))
        x = nn.relu(nn.Dense(8 * self.width)(x.reshape(len(x), -1)))
        return nn.Dense(self.classes)(self.drop(x, train))


class WideResNet(BuiltInClassifier):
    """WRN-`depth`-`width` of Zagoruyko and Komodakis: three groups of (depth - 4) / 6 pre-activation blocks."""

    @nn.compact
    def __call__(self, x: Float[Array, "n H W c"], train: bool) -> Float[Array, "n classes"]:
        conv = partial(nn.Conv, use_bias=False)
        norm = partial(nn.BatchNorm, use_running_average=not train, momentum=0.9)
        x = conv(16, (3, 3))(x)
        for group in range(3):
            channels = 16 * self.width * 2**group
            for block in range((self.depth - 4) // 6):
                stride = 2 if group > 0 and block == 0 else 1
                activated = nn.relu(norm()(x))
                if stride > 1 or x.shape[-1] != channels:
                    x = conv(channels, (1, 1), stride)(activated)
                hidden = nn.relu(norm()(conv(channels, (3, 3), stride)(activated)))
                x = x + conv(channels, (3, 3))(self.drop(hidden, train))
        return nn.Dense(self.classes)(nn.relu(norm()(x)).mean(axis=(1, 2)))


def build(kind: str, width: int, depth: int, classes: int, dropout: float = 0.0) -> Trainable:
    """The entry `kind` of `NETWORKS`."""
    return resolve_name(NETWORKS[kind].module)(width, depth, classes, dropout)
