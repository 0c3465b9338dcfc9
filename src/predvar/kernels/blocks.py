"""Run a compiled function over many points in blocks of one shape."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np


def in_blocks(function: Callable[[np.ndarray], Any], x: np.ndarray, most: int) -> Any:
    """Apply `function` to at most `most` points at a time, and join the results on their first axis.

    The last block is filled up with copies of a point, so that the function compiles once.
    """
    count = -(-len(x) // most)
    size = -(-len(x) // count)
    results = []
    for start in range(0, len(x), size):
        block = x[start : start + size]
        if len(block) < size:
            block = np.concatenate([block, np.repeat(block[-1:], size - len(block), axis=0)])
        results.append(jax.device_get(function(block)))
    return jax.tree.map(lambda *parts: np.concatenate(parts)[: len(x)], *results)
