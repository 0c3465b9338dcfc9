"""The fully connected classifier."""

import flax.linen as nn
from jaxtyping import Array, Float

from predvar.models.classifiers.base import Classifier


class DenseClassifier(Classifier):
    """`depth` ReLU layers of `width` neurons."""

    @nn.compact
    def __call__(self, x: Float[Array, "n ..."], train: bool) -> Float[Array, "n classes"]:
        x = x.reshape(len(x), -1)
        for _ in range(self.depth):
            x = self.drop(nn.relu(nn.Dense(self.width)(x)), train)
        return nn.Dense(self.classes)(x)
