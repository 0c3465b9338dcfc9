"""The convolutional network."""

from typing import ClassVar

import flax.linen as nn
from jaxtyping import Array

from predvar.errors import PredvarError
from predvar.models.convolution import convolve
from predvar.models.networks.base import Network, Shape


class CNN(Network):
    """3 x 3 convolutions of `width` channels with SAME padding, on images of shape (H, W, C).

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
