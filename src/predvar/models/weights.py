"""Initial weights, as a function of (seed, width, member) alone.

They are drawn on the host in float32, so they are the same on every device and in every precision, and a
new width costs no compilation.
"""

import numpy as np

from predvar.models.networks.base import Network, Shape, weight_shapes

SHARED = -1
"""The member index of the one draw that all members of an `_a` ensemble share."""


def generator(seed: int, width: int, member: int) -> np.random.Generator:
    """The random stream of one member."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(width, member - SHARED)))


def draw(net: Network, example: Shape, seed: int, member: int) -> dict[str, np.ndarray]:
    """Standard normal weights for inputs of shape `example`."""
    rng = generator(seed, net.width, member)
    return {name: rng.standard_normal(shape, np.float32) for name, shape in weight_shapes(net, example).items()}
