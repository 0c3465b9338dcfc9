"""The toy training sets in the plane, and the points at which they are probed."""

from typing import Any

import numpy as np

from predvar.specs.data import Grid, ToyPoints

ARMS = 6
NEAR, FAR = 3.0, 6.0
"""The radii that the two geometry claims compare."""


def polar(radius: Any, angle: Any) -> np.ndarray:
    """Points from radii and angles in radians, which broadcast."""
    return np.stack(np.broadcast_arrays(radius * np.cos(angle), radius * np.sin(angle)), axis=-1).reshape(-1, 2)


def training_set(name: str) -> tuple[np.ndarray, np.ndarray]:
    """`point` is (1, 0) with target 1. `star` has two points on each arm k, with target (-1)^k."""
    if name == "point":
        return np.array([[1.0, 0.0]]), np.ones((1, 1))
    arm = np.repeat(np.arange(ARMS), 2)
    return polar(np.tile([1.0, 2.0], ARMS), 2 * np.pi * arm / ARMS), (-1.0) ** arm[:, None]


def grid(size: int, extent: float) -> np.ndarray:
    """A square of size x size points, row by row."""
    axis = np.linspace(-extent, extent, size)
    return np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)


def geometry_probes() -> np.ndarray:
    """Six points each: near on the arms, far on the arms, and far between them."""
    angles = 2 * np.pi * np.arange(ARMS) / ARMS
    return np.concatenate([polar(NEAR, angles), polar(FAR, angles), polar(FAR, angles + np.pi / ARMS)])


def sweeps(count: int, radius: float) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Positions and points: half a circle of `radius` by degrees, and the vertical axis by distance."""
    degrees, distance = np.linspace(0, 180, count), np.linspace(0, 1.5 * radius, count)
    return {"angle": (degrees, polar(radius, np.radians(degrees))), "distance": (distance, polar(distance, np.pi / 2))}


def evaluation_points(spec: ToyPoints) -> np.ndarray:
    if isinstance(spec, Grid):
        return np.concatenate([grid(spec.grid, spec.extent), geometry_probes()])
    return np.concatenate([points for _, points in sweeps(spec.probes, spec.radius).values()])
