"""Scores in two bytes each, as a step on a logarithmic grid, and a sign."""

import math
from typing import Any

import numpy as np
from jaxtyping import Float

OCTAVES, STEPS = 60, 2**16 - 4
FINEST_STEP = 2.0**-30
PRECISION = 4e-4


def encode(values: Float[np.ndarray, " n"]) -> tuple[np.ndarray, tuple[float, float]]:
    """Each score's place on a grid, where 0 stands for 0, and that grid's start and step in powers of two.

    The step is a power of two and the start a multiple of it, so rounding on another processor gives the same scores.
    """
    kept = values > max(values.max(), 0) * 2.0**-OCTAVES
    powers = np.log2(values[kept])
    codes, span = np.zeros(len(values), np.uint16), np.ptp(powers) if kept.any() else 0
    step = 2.0 ** math.ceil(math.log2(max(span / STEPS, FINEST_STEP)))
    start = step * math.floor(powers.min() / step) if kept.any() else 0.0
    codes[kept] = 1 + np.rint((powers - start) / step)
    return codes, (start, step)


def decode(codes: np.ndarray, grid: tuple[float, float]) -> Float[np.ndarray, " n"]:
    start, step = grid
    return np.where(codes > 0, 2.0 ** (start + step * (codes - 1.0)), 0.0)


def pack(values: np.ndarray, sets: np.ndarray) -> dict[str, Any]:
    codes, grids = np.zeros(values.shape, np.uint16), []
    for name in dict.fromkeys(sets):
        for row in range(len(values)):
            codes[row, sets == name], grid = encode(np.abs(values[row, sets == name]))
            grids.append(grid)
    return {"codes": codes, "grids": grids, "negative": values < 0}


def unpack(tree: dict[str, Any], sets: np.ndarray) -> np.ndarray:
    values, grids = np.zeros(tree["codes"].shape), iter(tree["grids"])
    for name in dict.fromkeys(sets):
        for row in range(len(values)):
            values[row, sets == name] = decode(tree["codes"][row, sets == name], next(grids))
    return np.where(tree["negative"], -values, values)
