"""Maps of a standard deviation over a disc in the plane, and cuts through them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator

from predvar.plots import style

COLOURS, LEVELS = "viridis", 16
CUTS = {"ray": "distance along the dashed ray", "circle": "angle on the dashed circle (°)"}


def has_cuts(table: pd.DataFrame) -> bool:
    """The tables of earlier releases have none."""
    return bool(table["model"].str.startswith("ray:").any())


def key(table: pd.DataFrame) -> str:
    markers = "Markers: training points, white for a positive target."
    if not has_cuts(table):
        return f"{markers} This table holds no cuts through these maps."
    return f"{markers} Curves: the members evaluated on the cuts; grey lines mark the training points and their rays."


def _places(rows: pd.DataFrame) -> np.ndarray:
    """Points of the plane are complex numbers here."""
    return rows["x1"].to_numpy() + 1j * rows["x2"].to_numpy()


def cut(table: pd.DataFrame, name: str, model: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Its points, their distances or degrees, and the standard deviation there. The circle is closed."""
    rows = table[table["model"] == f"{name}:{model}"]
    points, spread = _places(rows), np.sqrt(rows["value"].to_numpy())
    if name == "ray":
        return points, np.abs(points), spread
    degrees = np.degrees(np.unwrap(np.angle(points)))
    return np.append(points, points[0]), np.append(degrees, 360), np.append(spread, spread[0])


def top(table: pd.DataFrame, models: Sequence[str]) -> float:
    """The largest standard deviation of these models on the disc."""
    rows = table[table["model"].isin(models)]
    distances = np.abs(_places(rows))
    # A grid of two points a side has none on the disc.
    on_disc = distances <= max(rows["x1"].max(), distances.min()) * (1 + 1e-9)
    return max(np.sqrt(rows["value"][on_disc].max()), np.finfo(float).tiny)


def panel(axes: Axes, table: pd.DataFrame, model: str, most: float, bar: bool = True) -> None:
    """The map on a linear scale from 0 to `most`, with the training points, the cuts and a colour bar below."""
    grid = table[table["model"] == model].pivot(index="x2", columns="x1", values="value")
    axis, radius = grid.columns.to_numpy(), grid.columns[-1]
    norm, levels = Normalize(0, most), np.linspace(0, most, LEVELS + 1)
    filled = axes.contourf(axis, axis, np.minimum(np.sqrt(grid.to_numpy()), most), levels, norm=norm, cmap=COLOURS)
    filled.set_clip_path(Circle((0, 0), radius, transform=axes.transData))
    for name in CUTS if has_cuts(table) else ():
        any_model = table.loc[table["model"].str.startswith("ray:"), "model"].iloc[0].removeprefix("ray:")
        points = cut(table, name, any_model)[0]
        axes.plot(points.real, points.imag, color="white", lw=0.5, ls=(0, (3, 3)))
    targets = table[table["model"] == "target"]
    positive = targets["value"] > 0
    faces, edges = np.where(positive, "white", "black"), np.where(positive, "black", "white")
    axes.scatter(targets["x1"], targets["x2"], s=7, c=faces, edgecolors=list(edges), lw=0.4, zorder=3)
    axes.set(aspect="equal", xlim=(-radius, radius), ylim=(-radius, radius), xticks=[], yticks=[])
    axes.spines[:].set_visible(False)
    between = "\n" if axes.get_position().width * style.page_width() < 0.9 else " "
    title = style.NOISES[style.noise(model)] + between + style.symbol(model)
    axes.set_title(title, color=style.look(model)["color"], pad=2)
    if bar:
        scale = axes.figure.colorbar(filled, cax=axes.inset_axes((0.12, -0.08, 0.76, 0.045)), orientation="horizontal")
        scale.set_ticks(MaxNLocator(3), labels=None)
        scale.ax.xaxis.set_major_formatter("{x:g}")
        scale.ax.spines[:].set_visible(False)


def cut_panels(pair: Sequence[Axes], table: pd.DataFrame, groups: Sequence[Sequence[str]]) -> None:
    """Both cuts through each model. A group is a model and perhaps its twin, which is dotted and shares its scale."""
    x = _places(table[table["model"] == "target"])
    for axes, (name, label) in zip(pair, CUTS.items(), strict=True):
        for group in groups:
            curves = [cut(table, name, model) for model in group]
            most = max(spread.max() for _, _, spread in curves) or 1
            for model, (_, positions, spread), line in zip(group, curves, ("-", ":"), strict=False):
                axes.plot(positions, spread / most, ls=line, color=style.look(model)["color"], gid=f"{name}:{model}")
        points, positions, _ = curves[0]
        if name == "ray":
            marks = np.abs(x[np.isclose(x, np.abs(x) * np.exp(1j * np.angle(points[-1])), atol=1e-5)])
        else:
            marks = np.unique(np.angle(x[x != 0], deg=True).round(6) % 360)
            axes.set_xticks(range(0, 361, 120 if style.narrower_than(5) else 60))
        axes.vlines(marks, 0, 1.05, color="#D0D0D0", lw=0.6, zorder=0)
        axes.set(xlim=positions[[0, -1]], ylim=(0, 1.05), yticks=[0, 1])
        axes.set_xlabel(label.replace("dashed ", "") if style.narrower_than(5) else label, labelpad=1)
    pair[0].set_ylabel("s.d. / max", labelpad=1)
