"""What every classifier shares: its interface, and the draw of its initial variables."""

import math
from functools import cache
from typing import Any, Protocol

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict
from jaxtyping import Array

from predvar.models.weights import generator


class Trainable(Protocol):
    """What SGD needs of a classifier. Its variables are `params` and `batch_stats`."""

    def draw(self, example: tuple[int, ...], seed: int, member: int) -> dict[str, Any]:
        """One member's initial variables, in float32."""

    def apply(self, variables: Any, x: Array, train: bool, /, *, rngs: Any, mutable: Any) -> Any:
        """The logits, and the new `batch_stats`."""


class Classifier(nn.Module):
    """Maps a batch to logits. In training it needs a `dropout` key, and updates its `batch_stats`."""

    width: int
    depth: int
    classes: int
    dropout: float = 0.0

    @nn.nowrap
    def draw(self, example: tuple[int, ...], seed: int, member: int) -> dict[str, Any]:
        """Initial variables: He-normal kernels, the readout's too; scales and variances of 1; the rest 0."""
        rng = generator(seed, self.width, member)

        def initial(name: str, shape: tuple[int, ...]) -> np.ndarray:
            if name == "kernel":
                return rng.standard_normal(shape, np.float32) * math.sqrt(2 / math.prod(shape[:-1]))
            return np.full(shape, name in ("scale", "var"), np.float32)

        leaves = {path: initial(path[-1], shape) for path, shape in variable_shapes(self, example).items()}
        return {"batch_stats": {}} | unflatten_dict(leaves)

    def drop(self, x: Array, train: bool) -> Array:
        return nn.Dropout(self.dropout, deterministic=not train)(x)


@cache
def variable_shapes(model: Classifier, example: tuple[int, ...]) -> dict[tuple[str, ...], tuple[int, ...]]:
    """The shape of each parameter and batch statistic."""
    traced = jax.eval_shape(lambda: model.init(jax.random.key(0), jnp.zeros((1, *example)), train=False))
    return {path: leaf.shape for path, leaf in sorted(flatten_dict(traced).items())}
