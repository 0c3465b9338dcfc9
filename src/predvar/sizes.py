"""How large a network is, how much memory its work takes, and the refusal of work that cannot fit."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from predvar.errors import PredvarError

RUNTIME_BYTES = 700_000_000
"""Python, JAX and the compiler."""


class Size(NamedTuple):
    """`units` and `products` are per input; `filters` counts the weights of the largest convolution."""

    weights: int
    units: int
    products: int
    filters: int


def network_size(spec: Mapping[str, Any], width: int, example: Sequence[int], outputs: int) -> Size:
    """For a `network` entry of the settings. Biases are not counted."""
    layers = list(_layers(spec, width, example, outputs))
    return Size(
        weights=sum(fan_in * size for _, fan_in, size in layers),
        units=sum(pixels * size for pixels, _, size in layers),
        products=sum(map(math.prod, layers)),
        filters=max(fan_in * size * (pixels > 1) for pixels, fan_in, size in layers),
    )


def _layers(
    spec: Mapping[str, Any], width: int, example: Sequence[int], outputs: int
) -> Iterator[tuple[int, int, int]]:
    """Each layer's pixels, fan-in and size."""
    depth, classifier = spec["depth"], "dropout" in spec
    convolutions, dense = [], [width] * depth
    if spec["kind"] == "wrn":
        per_group = (depth - 4) // 3
        groups = [(1 + (g > 0 and i == 0), 16 * width * 2**g) for g in range(3) for i in range(per_group)]
        convolutions, dense = [(1, 16), *groups], []
    elif spec["kind"] == "cnn" and classifier:
        convolutions, dense = [(2, width * 2**layer) for layer in range(depth)], [8 * width]
    elif spec["kind"] == "cnn":
        convolutions, dense = [(spec["stride"], width)] * depth, []
    for stride, channels in convolutions:
        fan_in, example = 9 * example[-1], [*(-(-side // stride) for side in example[:-1]), channels]
        yield math.prod(example[:-1]), fan_in, channels
    fan_in = example[-1] if spec["kind"] == "wrn" else math.prod(example)
    for size in (*dense, outputs):
        yield 1, fan_in, size
        fan_in = size


def linear_member_bytes(size: Size, points: int, outputs: int) -> int:
    """The peak while one linear member is solved on `points` training points."""
    dense = min(points * outputs, max(points, 1200))
    values = 4 * points**2 + 4 * dense**2 + 2 * dense * (size.filters + size.units)
    return RUNTIME_BYTES + 8 * (values + 4 * size.weights + 14 * points * size.units)


def machine_bytes() -> int:
    """The memory of this machine, or of its container if that has less."""
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    try:
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    except (OSError, ValueError):
        return total


def require_memory(need: float, what: str, lower: str, limit: float | None = None) -> None:
    """Refuse `what` if it needs more than `limit` bytes, by default this machine's memory."""
    limit = limit or machine_bytes()
    if need > limit:
        raise PredvarError(
            f"{what} needs about {need / 1e9:,.1f} GB of memory, but the limit is {limit / 1e9:,.1f} GB: lower {lower}"
        )
