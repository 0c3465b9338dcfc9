"""Estimates of memory, and the refusal of work that cannot fit."""

import os
from pathlib import Path

from predvar.errors import PredvarError

RUNTIME_BYTES = 700_000_000
"""Python, JAX and the compiler."""


def machine_bytes() -> int:
    """The memory of this machine, or of its container if that has less."""
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    try:
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    except (OSError, ValueError):
        return total


def linear_member_bytes(points: int, outputs: int, weights: int, units: int, filters: int) -> int:
    """The peak while one linear member is solved.

    `units` counts the hidden activations at one point, and `filters` the weights of the largest convolution.
    """
    dense = min(points * outputs, max(points, 2000))
    values = 4 * points**2 + 4 * dense**2 + 2 * dense * (filters + units) + 6 * weights + 14 * points * units
    return RUNTIME_BYTES + 8 * values


def require_memory(need: float, what: str, lower: str, limit: float | None = None) -> None:
    """Refuse `what` if it needs more than `limit` bytes, by default this machine's memory."""
    limit = limit or machine_bytes()
    if need > limit:
        raise PredvarError(
            f"{what} needs about {need / 1e9:,.1f} GB of memory, but the limit is {limit / 1e9:,.1f} GB: lower {lower}"
        )
