"""The toy training sets, and the points at which they are probed."""

from typing import Any, NamedTuple

import numpy as np

from predvar.settings.data import Grid, Line, OwnPoints, ToyPoints, ToySet

ARMS = 6
DISC_POINTS = 256
SHIFT = 0.25
"""How far a probe lies from its training point, over that point's radius."""
RAY_STEPS, CIRCLE_STEPS = 48, 120


class Probes(NamedTuple):
    """The points that the geometry claims look at for one training set, as indices into the evaluation points."""

    disc: np.ndarray
    along: np.ndarray
    turned: np.ndarray


def polar(radius: Any, angle: Any) -> np.ndarray:
    """Points from radii and angles in radians, which broadcast."""
    return np.stack(np.broadcast_arrays(radius * np.cos(angle), radius * np.sin(angle)), axis=-1).reshape(-1, 2)


def training_set(toy: str | OwnPoints) -> tuple[np.ndarray, np.ndarray]:
    """Inputs and targets. docs/data.md describes each named set."""
    if not isinstance(toy, str):
        return np.array(toy)[:, :2], np.array(toy)[:, 2:]
    if toy == "point":
        return np.array([[1.0, 0.0]]), np.ones((1, 1))
    if toy == "gap":
        x = np.array([-1.6, -1.2, -0.8, 0.8, 1.2, 1.6])[:, None]
        return x, np.sin(2 * x)
    if toy == "ring":
        return _on_arms([4.0])
    if toy == "star":
        return _on_arms([1.0, 2.0])
    rng = np.random.default_rng(int(toy.removeprefix("random") or 1))
    return polar(rng.uniform(2, 5, ARMS), rng.uniform(0, 2 * np.pi, ARMS)), (-1.0) ** np.arange(ARMS)[:, None]


def _on_arms(radii: list[float]) -> tuple[np.ndarray, np.ndarray]:
    """A point at each radius on each arm k, with target (-1)^k."""
    arm = np.repeat(np.arange(ARMS), len(radii))
    return polar(np.tile(radii, ARMS), 2 * np.pi * arm / ARMS), (-1.0) ** arm[:, None]


def grid(size: int, extent: float) -> np.ndarray:
    """A square of size x size points, row by row."""
    axis = np.linspace(-extent, extent, size)
    return np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)


def disc(radius: float) -> np.ndarray:
    """Points that fill a disc evenly, on a sunflower's spiral. Unlike a grid's, their distances have no ties."""
    index = np.arange(DISC_POINTS) + 0.5
    return polar(radius * np.sqrt(index / DISC_POINTS), np.pi * (3 - np.sqrt(5)) * index)


def distance_to_nearest(points: np.ndarray, x: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points[:, None] - x, axis=-1).min(axis=1)


def neighbours(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each training point moved both ways along its ray, and turned both ways about the origin by as much.

    A point is left out if a move lands on a training point, where the variance is zero. So the origin always is.
    """
    radius, angle = np.hypot(*x.T)[:, None], np.arctan2(x[:, 1], x[:, 0])[:, None]
    shifts = np.array([-SHIFT, SHIFT])
    along, turned = polar(radius * (1 + shifts), angle), polar(radius, angle + shifts)
    clearance = np.minimum(distance_to_nearest(along, x), distance_to_nearest(turned, x))
    kept = np.repeat(clearance.reshape(-1, 2).min(axis=1) > 1e-6, 2)
    return along[kept], turned[kept]


def probes(spec: Grid, data: ToySet) -> Probes:
    """Where `evaluation_points` puts the probes of one of the sets."""
    assert spec.probed
    sizes = [len(part) for part in _plane(spec)]
    _, in_disc, *pairs = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    first = 2 * spec.probed.index(data)
    return Probes(in_disc, pairs[first], pairs[first + 1])


def _plane(spec: Grid) -> list[np.ndarray]:
    parts = [grid(spec.grid, spec.extent)]
    if spec.probed:
        parts.append(disc(spec.extent))
        for data in spec.probed:
            parts += neighbours(training_set(data.toy)[0])
    return parts


def cuts(spec: Grid) -> dict[str, np.ndarray]:
    """The points of the ray through the farthest training point, and of the circle half way to that point.

    The spread has a corner at a training point and on its ray, so both cuts have a point wherever they meet one.
    """
    if spec.cut is None:
        return {}
    x = training_set(spec.cut.toy)[0] @ np.array([1, 1j])
    farthest = x[np.argmax(np.abs(x).round(9))]
    on_ray = np.abs(x[np.isclose(x, np.abs(x) * np.exp(1j * np.angle(farthest)))])
    distances = _through(np.linspace(0, spec.extent, RAY_STEPS + 1), on_ray[on_ray <= spec.extent])
    turns = _through(np.arange(CIRCLE_STEPS) / CIRCLE_STEPS, np.angle(x[x != 0]) / (2 * np.pi) % 1)
    radius = min(abs(farthest) or spec.extent, spec.extent) / 2
    return {"ray": polar(distances, np.angle(farthest)), "circle": polar(radius, 2 * np.pi * turns)}


def _through(steps: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Both in ascending order. Of two that differ only by rounding, the mark stays."""
    both = np.concatenate([marks, steps])
    return both[np.unique(both.round(9), return_index=True)[1]]


def points_before_cuts(spec: ToyPoints) -> int:
    """How many of the evaluation points are not on a cut. They come first."""
    return sum(map(len, _plane(spec))) if isinstance(spec, Grid) else len(evaluation_points(spec))


def sweeps(count: int, radius: float) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Positions and points: half a circle of `radius` by degrees, and the vertical axis by distance."""
    degrees, distance = np.linspace(0, 180, count), np.linspace(0, 1.5 * radius, count)
    return {"angle": (degrees, polar(radius, np.radians(degrees))), "distance": (distance, polar(distance, np.pi / 2))}


def evaluation_points(spec: ToyPoints) -> np.ndarray:
    if isinstance(spec, Grid):
        return np.concatenate([*_plane(spec), *cuts(spec).values()])
    if isinstance(spec, Line):
        return np.linspace(-spec.extent, spec.extent, spec.points)[:, None]
    return np.concatenate([points for _, points in sweeps(spec.probes, spec.radius).values()])
