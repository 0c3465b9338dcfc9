"""The fully connected network."""

import math

import flax.linen as nn

from predvar.models.networks.base import Network, Shape


class MLP(Network):
    """Dense hidden layers of `width` neurons. Inputs of any shape are flattened."""

    @nn.nowrap
    def hidden_shapes(self, example: Shape) -> tuple[Shape, Shape]:
        return (math.prod(example), self.width), (self.width,)
