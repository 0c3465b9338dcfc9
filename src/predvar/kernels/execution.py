"""How compiled functions are run: in full precision, and over many points in blocks of one shape."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import jax
import numpy as np


@contextmanager
def full_precision() -> Iterator[None]:
    """Allow float64, and keep a GPU from rounding float32 products. Also serves as a decorator."""
    with jax.enable_x64(True), jax.default_matmul_precision("highest"):
        yield


def in_blocks(function: Callable[..., Any], x: np.ndarray, most: int, *beside: np.ndarray) -> Any:
    """Apply `function` to at most `most` points at a time, and join the results on their first axis.

    It also gets the same rows of each array `beside`.
    The last block is filled up with copies of a point, so that the function compiles once.
    """
    count = -(-len(x) // most)
    size = -(-len(x) // count)
    results = []
    for start in range(0, len(x), size):
        rows = (
            slice(start, start + size)
            if start + size <= len(x)
            else np.arange(start, start + size).clip(max=len(x) - 1)
        )
        results.append(jax.device_get(function(*(array[rows] for array in (x, *beside)))))
    return jax.tree.map(lambda *parts: np.concatenate(parts)[: len(x)], *results)
