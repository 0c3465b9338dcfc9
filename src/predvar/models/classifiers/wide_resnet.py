"""The wide residual network."""

from functools import partial

import flax.linen as nn
from jaxtyping import Array, Float

from predvar.models.classifiers.base import Classifier


class WideResNet(Classifier):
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
