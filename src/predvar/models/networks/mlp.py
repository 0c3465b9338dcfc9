"""The fully connected network."""

import math

import flax.linen as nn

from predvar.models.networks.base import Network, Shape


class MLP(Network):
    """Dense hidden layers of `width` neurons. Inputs of any shape are flattened.

    >>> import numpy as np, predvar
    >>> net, x = predvar.MLP(width=64, depth=2, activation="erf"), np.eye(4)
    >>> nngp, ntk = predvar.infinite_kernels(net, x, x[:3])
    >>> ntk.shape
    (4, 3)
    """

    @nn.nowrap
    def hidden_shapes(self, example: Shape) -> tuple[Shape, Shape]:
        return (math.prod(example), self.width), (self.width,)
