"""Scores in about two bytes each, in a form that keeps the order of any finite values.

A score is stored as its sign, its step on a logarithmic grid, and its rank among the different scores of that step. The
rank moves the unpacked value by a tiny amount, so every AUROC is that of the scores themselves.
"""

from collections.abc import Mapping

import numpy as np
from jaxtyping import Float

from predvar.errors import PredvarError

STEPS = 2**10
"""Steps of the grid in one doubling."""
PRECISION = 4e-4
"""No unpacked score is further from its true value than this share of it."""
RESOLUTION = 2**32
"""Scores within this many parts of a doubling differ only by rounding, which differs between processors. They tie."""
RANK_SHIFT = 2.0**-36
"""A step holds at most 2^22 ranks, so ranks never reach the next step."""
LOWEST, HIGHEST = -1022, 1023.999
"""The powers of two between which a double has its full precision."""


def pack(scores: Float[np.ndarray, "D n"]) -> dict[str, np.ndarray]:
    """Each row holds one detector's scores on all sets."""
    if not np.isfinite(scores).all():
        raise PredvarError("a score is not finite: standardise the data, or lower sigma_w or the depth")
    signs = np.sign(scores).astype(np.int8)
    powers = np.log2(np.abs(scores), out=np.zeros(scores.shape), where=signs != 0).clip(LOWEST, HIGHEST)
    fine = np.rint(powers * RESOLUTION).astype(np.int64)
    steps, ranks = np.rint(fine * STEPS / RESOLUTION).astype(np.int64), np.zeros(scores.shape, np.int64)
    for row, values in enumerate(fine):
        distinct, first, place = np.unique(values, return_index=True, return_inverse=True)
        of_distinct = steps[row, first]
        ranks[row] = (np.arange(len(distinct)) - np.searchsorted(of_distinct, of_distinct))[place]
    start = steps.min(axis=1, keepdims=True, initial=0)
    return {"signs": signs, "start": start, "steps": _planes(steps - start), "ranks": _planes(ranks)}


def unpack(packed: Mapping[str, np.ndarray]) -> Float[np.ndarray, "D n"]:
    powers = (packed["start"] + _numbers(packed["steps"])) / STEPS + _numbers(packed["ranks"]) * RANK_SHIFT
    return packed["signs"] * 2.0**powers


def _planes(numbers: np.ndarray) -> np.ndarray:
    """The three bytes of each number apart, since deflate can shorten the high ones only if they stand together."""
    return np.stack([(numbers >> shift).astype(np.uint8) for shift in (0, 8, 16)])


def _numbers(planes: np.ndarray) -> np.ndarray:
    return np.tensordot([1, 2**8, 2**16], planes.astype(np.int64), axes=1)
