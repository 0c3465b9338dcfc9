"""Maps of a standard deviation over a disc in the plane, and cuts through them."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import seaborn.objects as so
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator

from predvar.plots import facets, style
from predvar.plots.series import Looks, Series

COLOURS, LEVELS = "viridis", 16
CUTS = {"ray": "distance along the dashed ray", "circle": "angle on the dashed circle (°)"}


def cut_names(models: Iterable[str]) -> dict[str, tuple[str, str]]:
    """The names under which a table lists the cuts through these models, and the cut and model of each."""
    return {f"{cut}:{model}": (cut, model) for model in models for cut in CUTS}


def _places(rows: pd.DataFrame) -> np.ndarray:
    """The rows' points of the plane, as complex numbers."""
    return rows["x1"].to_numpy() + 1j * rows["x2"].to_numpy()


def cuts(table: pd.DataFrame, models: Iterable[str]) -> pd.DataFrame:
    """The cuts through these models: `panel` is the cut, `x` the distance or angle, and `value` the s.d. there."""
    names, parts = cut_names(models), [table.iloc[:0].assign(panel="", series="", x=0.0)]
    for name, rows in table[table["model"].isin(list(names))].groupby("model", sort=False):
        (cut, model), points = names[name], _places(rows)
        positions = np.abs(points)
        if cut == "circle":
            rows, positions = pd.concat([rows, rows[:1]]), np.append(np.degrees(np.unwrap(np.angle(points))), 360)
        parts.append(rows.assign(panel=cut, series=model, x=positions, value=np.sqrt(rows["value"])))
    return pd.concat(parts, ignore_index=True)


def key(cut_rows: pd.DataFrame) -> str:
    markers = "Markers: training points, white for a positive target."
    curves = "Curves: the members evaluated on the cuts; grey lines mark the training points and their rays."
    return markers if cut_rows.empty else f"{markers} {curves}"


def top(table: pd.DataFrame, models: Sequence[str]) -> float:
    """The largest standard deviation of these models on the disc."""
    rows = table[table["model"].isin(models)]
    distances = np.abs(_places(rows))
    # A grid of two points a side has none on the disc.
    on_disc = distances <= max(rows["x1"].max(), distances.min()) * (1 + 1e-9)
    return max(np.sqrt(rows["value"][on_disc].max()), np.finfo(float).tiny)


def panel(
    axes: Axes, table: pd.DataFrame, model: str, look: Series, cut_rows: pd.DataFrame, most: float, bar: bool = True
) -> None:
    """Draw a model's map on a linear scale from 0 to `most`, with the training points, the cuts and a colour bar."""
    grid = table[table["model"] == model].pivot(index="x2", columns="x1", values="value")
    axis, radius = grid.columns.to_numpy(), grid.columns[-1]
    norm, levels = Normalize(0, most), np.linspace(0, most, LEVELS + 1)
    filled = axes.contourf(axis, axis, np.minimum(np.sqrt(grid.to_numpy()), most), levels, norm=norm, cmap=COLOURS)
    filled.set_clip_path(Circle((0, 0), radius, transform=axes.transData))
    for _, path in cut_rows.drop_duplicates(["panel", "x"]).groupby("panel"):
        axes.plot(path["x1"], path["x2"], color="white", lw=0.5, ls=(0, (3, 3)))
    targets = table[table["model"] == "target"]
    positive = targets["value"] > 0
    faces, edges = np.where(positive, "white", "black"), np.where(positive, "black", "white")
    axes.scatter(targets["x1"], targets["x2"], s=7, c=faces, edgecolors=list(edges), lw=0.4, zorder=3)
    axes.set(aspect="equal", xlim=(-radius, radius), ylim=(-radius, radius), xticks=[], yticks=[])
    axes.spines[:].set_visible(False)
    between = "\n" if axes.get_position().width * style.page_width() < 0.9 else " "
    axes.set_title(look.words + between + look.symbol, color=look.colour, pad=2)
    if bar:
        scale = axes.figure.colorbar(filled, cax=axes.inset_axes((0.12, -0.08, 0.76, 0.045)), orientation="horizontal")
        scale.set_ticks(MaxNLocator(3), labels=None)
        scale.ax.xaxis.set_major_formatter("{x:g}")
        scale.ax.spines[:].set_visible(False)


def cut_panels(target: facets.Target, table: pd.DataFrame, cut_rows: pd.DataFrame, looks: Looks) -> None:
    """Draw both cuts. Series of one colour, which are a model and its twin, are divided by the same largest value."""
    colours = cut_rows["series"].map({name: look.colour for name, look in looks.items()})
    largest = cut_rows.groupby(["panel", colours])["value"].transform("max")
    rows = cut_rows.assign(value=cut_rows["value"] / largest.where(largest > 0, 1))
    layers = (
        facets.Layer(stroked, so.Line(linestyle=stroke.dashes), facets.CURVE)
        for stroke, stroked in facets.by_stroke(rows, looks)
    )
    panels = facets.wrapped(target, layers, looks, list(CUTS), len(CUTS))
    training, end = _places(table[table["model"] == "target"]), _places(rows[rows["panel"] == "ray"])[-1]
    marks = {
        "ray": np.abs(training[np.isclose(training, np.abs(training) * np.exp(1j * np.angle(end)), atol=1e-5)]),
        "circle": np.unique(np.angle(training[training != 0], deg=True).round(6) % 360),
    }
    panels["circle"].set_xticks(range(0, 361, 120 if style.narrower_than(5) else 60))
    for cut, axes in panels.items():
        positions = rows.loc[rows["panel"] == cut, "x"]
        axes.vlines(marks[cut], 0, 1.05, color="#D0D0D0", lw=0.6, zorder=0)
        axes.set(xlim=(positions.min(), positions.max()), ylim=(0, 1.05), yticks=[0, 1])
        axes.set_xlabel(CUTS[cut].replace("dashed ", "") if style.narrower_than(5) else CUTS[cut], labelpad=1)
    panels["ray"].set_ylabel("s.d. / max", labelpad=1)
    panels["circle"].tick_params(labelleft=False)
