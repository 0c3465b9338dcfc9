"""How large a network is, and how much memory its work takes. The planner asks, so this imports no JAX."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from predvar.settings.networks import NetworkSettings
from predvar.settings.sgd import Classifier

RUNTIME_BYTES = 700_000_000
"""Python, JAX and the compiler."""


class Size(NamedTuple):
    """`units` and `products` are per input; `filters` counts the weights of the largest convolution."""

    weights: int
    units: int
    products: int
    filters: int


class Outline(NamedTuple):
    """The stride and channels of each convolution, then the size of each dense hidden layer."""

    convolutions: Sequence[tuple[int, int]] = ()
    dense: Sequence[int] = ()
    pooled: bool = False


def _wide_resnet(spec: Classifier, width: int) -> Outline:
    convolutions = [(1, 16)]
    for group in range(3):
        strides = [2 if group > 0 and layer == 0 else 1 for layer in range((spec.depth - 4) // 3)]
        convolutions += [(stride, 16 * width * 2**group) for stride in strides]
    return Outline(convolutions, pooled=True)


OUTLINES: dict[tuple[type, str], Callable[[Any, int], Outline]] = {
    (NetworkSettings, "mlp"): lambda spec, width: Outline(dense=[width] * spec.depth),
    (NetworkSettings, "cnn"): lambda spec, width: Outline([(spec.stride, width)] * spec.depth),
    (Classifier, "mlp"): lambda spec, width: Outline(dense=[width] * spec.depth),
    (Classifier, "cnn"): lambda spec, width: Outline([(2, width * 2**i) for i in range(spec.depth)], [8 * width]),
    (Classifier, "wrn"): _wide_resnet,
    # A guess, since the planner does not run a user's code.
    (Classifier, "custom"): lambda spec, width: Outline(dense=[1024, 1024]),
}


def outline(spec: NetworkSettings | Classifier, width: int) -> Outline:
    if isinstance(spec, Classifier) and spec.ntk:
        spec = spec.ntk
    return OUTLINES[type(spec), spec.kind](spec, width)


def needs_images(spec: NetworkSettings | Classifier) -> bool:
    return bool(outline(spec, 1).convolutions)


def network_size(spec: NetworkSettings | Classifier, width: int, example: Sequence[int], outputs: int) -> Size:
    """Biases are not counted."""
    found = list(layers(outline(spec, width), example, outputs))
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
    return RUNTIME_BYTES + 8 * (values + 4 * size.weights + 14 * points * size.units)
