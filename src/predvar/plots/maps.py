"""Maps of a standard deviation over a disc in the plane, and cuts through them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator
from scipy.interpolate import RectBivariateSpline

from predvar.plots import style

KEY = (
    "Markers: training points, white for a positive target. The curves follow the dashed ray and circle, "
    "interpolated from the grid; grey lines mark the training points and their rays."
)
COLOURS, LEVELS = "viridis", 16


class Cut(NamedTuple):
    """A path in the plane. `marks` are the positions of the training points on it, or of their rays."""

    label: str
    positions: np.ndarray
    points: np.ndarray
    marks: np.ndarray
    ticks: Sequence[int] | None = None


class Field:
    """One model's standard deviation, from its variances on a square grid. Points are complex numbers."""

    def __init__(self, table: pd.DataFrame, model: str) -> None:
        self.model, self.targets = model, table[table["model"] == "target"]
        grid = table[table["model"] == model].pivot(index="x2", columns="x1", values="value")
        self.axis, self.values = grid.columns.to_numpy(), np.sqrt(grid.to_numpy())
        self.radius = self.axis[-1]
        # The variance is smooth at a training point, where its root has a corner.
        degree = min(3, len(self.axis) - 1)
        self._variance = RectBivariateSpline(self.axis, self.axis, grid.to_numpy(), kx=degree, ky=degree)
        disc = np.linspace(0, self.radius, 31)[:, None] * np.exp(1j * np.radians(np.arange(0, 360, 3)))
        self.top = max(self.at(disc).max(), np.finfo(float).tiny)
        """Its largest value on the disc."""

    def at(self, points: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(self._variance.ev(points.imag, points.real), 0))

    def cuts(self) -> tuple[Cut, Cut]:
        """The ray through the farthest training point, and the circle half way to that point."""
        x = self.targets["x1"].to_numpy() + 1j * self.targets["x2"].to_numpy()
        farthest = x[np.argmax(np.abs(x).round(9))]
        direction = np.exp(1j * np.angle(farthest))
        radius = min(abs(farthest) or self.radius, self.radius) / 2
        distances, degrees = np.linspace(0, self.radius, 121), np.arange(361)
        on_ray = np.abs(x[np.isclose(x, np.abs(x) * direction)])
        rays = np.angle(x[x != 0], deg=True).round(6) % 360
        circle = radius * np.exp(1j * np.radians(degrees))
        return (
            Cut("distance along the ray", distances, distances * direction, on_ray),
            Cut("angle on the circle (°)", degrees, circle, np.unique(rays), range(0, 361, 120)),
        )


def panel(axes: Axes, field: Field, top: float) -> None:
    """The map on a linear scale from 0 to `top`, with the training points, the cuts and a colour bar below."""
    norm, levels = Normalize(0, top), np.linspace(0, top, LEVELS + 1)
    filled = axes.contourf(field.axis, field.axis, np.minimum(field.values, top), levels, norm=norm, cmap=COLOURS)
    filled.set_clip_path(Circle((0, 0), field.radius, transform=axes.transData))
    for cut in field.cuts():
        axes.plot(cut.points.real, cut.points.imag, color="white", lw=0.5, ls=(0, (3, 3)))
    positive = field.targets["value"] > 0
    faces, edges = np.where(positive, "white", "black"), np.where(positive, "black", "white")
    axes.scatter(field.targets["x1"], field.targets["x2"], s=7, c=faces, edgecolors=list(edges), lw=0.4, zorder=3)
    axes.set(aspect="equal", xlim=(-field.radius, field.radius), ylim=(-field.radius, field.radius))
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(False)
    title = f"{style.NOISES[style.noise(field.model)]} {style.symbol(field.model)}"
    axes.set_title(title, color=style.look(field.model)["color"], pad=2)
    bar = axes.figure.colorbar(filled, cax=axes.inset_axes((0.12, -0.08, 0.76, 0.045)), orientation="horizontal")
    bar.set_ticks(MaxNLocator(3), labels=None)
    bar.ax.xaxis.set_major_formatter("{x:g}")
    bar.ax.spines[:].set_visible(False)


def cut_panels(ray: Axes, circle: Axes, groups: Sequence[Sequence[Field]]) -> None:
    """Both cuts through each field. A group is a model and perhaps its twin, which is dotted and shares its scale."""
    for axes, cut in zip((ray, circle), groups[0][0].cuts(), strict=True):
        for mark in cut.marks:
            axes.axvline(mark, color="#D0D0D0", lw=0.6, zorder=0)
        for group in groups:
            curves = np.array([field.at(cut.points) for field in group])
            for field, curve, line in zip(group, curves / (curves.max() or 1), ("-", ":"), strict=False):
                axes.plot(cut.positions, curve, ls=line, color=style.look(field.model)["color"])
        axes.set(xlim=cut.positions[[0, -1]], ylim=(0, 1.05), yticks=[0, 1])
        axes.set_xlabel(cut.label, labelpad=1)
        axes.set_ylabel("s.d. / max", labelpad=1)
        if cut.ticks:
            axes.set_xticks(cut.ticks)
