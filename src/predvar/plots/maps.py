"""Variance maps around the star."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.ticker import NullFormatter

from predvar.plots import style

KEY = "Markers: training points, white for target +1 and black for \N{MINUS SIGN}1."
DECADES = 3


def scale(values: Sequence[float]) -> LogNorm:
    """A logarithmic scale down from the largest value. The variance is zero at a training point."""
    top = max(np.max(values), np.finfo(float).tiny * 10**DECADES)
    return LogNorm(top / 10**DECADES, top, clip=True)


def panel(axes: Axes, table: pd.DataFrame, model: str, norm: LogNorm) -> ScalarMappable:
    """One model's map, with the training points on top."""
    grid = table[table["model"] == model].pivot(index="x2", columns="x1", values="value")
    values = np.maximum(grid.to_numpy(), norm.vmin or 0)
    levels = np.asarray(norm.inverse(np.linspace(0, 1, 6 * DECADES + 1)))
    axes.contourf(grid.columns, grid.index, values, levels, norm=norm, cmap="viridis", extend="both")
    targets = table[table["model"] == "target"]
    faces, edges = (np.where(targets["value"] > 0, *pair) for pair in (("white", "black"), ("black", "white")))
    axes.scatter(targets["x1"], targets["x2"], s=9, c=faces, edgecolors=list(edges), linewidths=0.4)
    axes.set(aspect="equal", xlabel="$x_1$", ylabel="$x_2$")
    axes.set_title(f"{style.symbol(model)}: {style.NOISES[style.noise(model)]}", color=style.look(model)["color"])
    axes.spines[:].set_visible(False)
    axes.locator_params(nbins=3)
    axes.label_outer()
    return ScalarMappable(norm, "viridis")


def colour_bar(axes: Axes, colours: ScalarMappable, label: str = "") -> None:
    """A slim bar to the right of a panel."""
    bar = axes.figure.colorbar(colours, cax=axes.inset_axes((1.04, 0, 0.05, 1)), label=label)
    bar.ax.yaxis.set_minor_formatter(NullFormatter())
    bar.ax.spines[:].set_visible(False)
