"""A convolutional classifier that is small enough for a CPU."""

from typing import Any

import flax.linen as nn
from jaxtyping import Array, Float

from predvar.models.classifiers.base import Classifier
from predvar.models.convolution import convolve


def _strided(x: Array, w: Array, strides: tuple[int, int], *_: Any, **__: Any) -> Array:
    return convolve(x, w, strides[0])


class SmallCNN(Classifier):
    """`depth` stride-2 convolutions whose channels double from `width`, then one dense ReLU layer."""

    @nn.compact
    def __call__(self, x: Float[Array, "n H W c"], train: bool) -> Float[Array, "n classes"]:
        for layer in range(self.depth):
            x = nn.relu(nn.Conv(self.width * 2**layer, (3, 3), strides=2, conv_general_dilated=_strided)(x))
        x = nn.relu(nn.Dense(8 * self.width)(x.reshape(len(x), -1)))
        return nn.Dense(self.classes)(self.drop(x, train))
