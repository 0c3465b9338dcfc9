"""How large a network is, and how much memory its work takes. The planner asks, so this imports no JAX."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from predvar.choices.networks import Outline

MOST_KEPT_OUTPUTS = 12
"""With up to so many outputs, conjugate gradients keep each one's gradient at each neuron and training point."""

RUNTIME_BYTES = 700_000_000
"""Python, JAX and the compiler."""


class Size(NamedTuple):
    """`units` and `products` are per input; `filters` counts the weights of the largest convolution."""

    weights: int
    units: int
    products: int
    filters: int


def network_size(outline: Outline, example: Sequence[int], outputs: int) -> Size:
    """The size of a network on inputs of shape `example`. Biases are not counted."""
    found = list(layers(outline, example, outputs))
    return Size(
        weights=sum(fan_in * size for _, fan_in, size in found),
        units=sum(pixels * size for pixels, _, size in found),
        products=sum(map(math.prod, found)),
        filters=max((fan_in * size for pixels, fan_in, size in found if pixels > 1), default=0),
    )


def layers(net: Outline, example: Sequence[int], outputs: int) -> Iterator[tuple[int, int, int]]:
    """Each layer's pixels, fan-in and size."""
    for stride, channels in net.convolutions:
        fan_in, example = 9 * example[-1], [*(-(-side // stride) for side in example[:-1]), channels]
        yield math.prod(example[:-1]), fan_in, channels
    fan_in = example[-1] if net.pooled else math.prod(example)
    for size in (*net.dense, outputs):
        yield 1, fan_in, size
        fan_in = size


def linear_member_bytes(size: Size, points: int, outputs: int) -> int:
    """The peak while one linear member is solved on `points` training points."""
    dense = min(points * outputs, max(points, 1200))
    values = 4 * points**2 + 4 * dense**2 + 2 * dense * (size.filters + size.units)
    kept = outputs if 1 < outputs <= MOST_KEPT_OUTPUTS and not size.filters else 0
    return RUNTIME_BYTES + 8 * (values + 4 * size.weights + (14 + kept) * points * size.units)
