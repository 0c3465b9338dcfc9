"""Members and bands of each noise source around a gap in the data, linearised beside trained."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.plots import style

TRAINERS = {"lin": "linearised", "gd": "trained"}
SUFFIXES = ("", "_a", "_c")


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = "Bands: two standard deviations round the mean. Thin lines: the first members. Dots: training points."
    present, narrow = set(table["model"]), style.narrower_than(5)
    trainers = [trainer for trainer in TRAINERS if any(trainer + suffix in present for suffix in SUFFIXES)]
    suffixes = [suffix for suffix in SUFFIXES if any(trainer + suffix in present for trainer in trainers)]
    shape = (len(suffixes), len(trainers)) if narrow else (len(trainers), len(suffixes))
    figure = style.canvas(0.5 + shape[0] * (1.27 if narrow else 1.5), style.notes(table, labels, key))
    grid = figure.subplots(*shape, sharex=True, sharey=True, squeeze=False)
    for panels, trainer in zip(grid.T if narrow else grid, trainers, strict=True):
        for axes, suffix in zip(panels, suffixes, strict=True):
            if trainer + suffix in present:
                _panel(axes, table, trainer + suffix)
        if narrow:
            panels[0].annotate(TRAINERS[trainer], (0.5, 1.1), xycoords=panels[0].title, ha="center", va="bottom")
        else:
            panels[0].set_ylabel(f"{TRAINERS[trainer]}\nprediction")
    return figure


def _panel(axes: Axes, table: pd.DataFrame, model: str) -> None:
    curves = table[table["model"] == model].pivot(index="x", columns="curve", values="value")
    colour = style.look(model)["color"]
    if {"mean", "variance"} <= set(curves):
        centre, reach = curves.pop("mean"), 2 * np.sqrt(curves.pop("variance"))
        axes.fill_between(curves.index, centre - reach, centre + reach, color=colour, alpha=0.18, lw=0)
    axes.plot(curves.index, curves.to_numpy(), color=colour, lw=0.4, alpha=0.75)
    targets = table[table["model"] == "target"]
    axes.scatter(targets["x"], targets["value"], s=10, c="white", edgecolors=style.BLACK, lw=0.7, zorder=3)
    axes.set_title(f"{style.NOISES[style.noise(model)]} {style.symbol(model)}", color=colour, pad=2)
    axes.set(xlabel="$x$", ylabel="prediction")
    axes.margins(x=0)
    axes.label_outer()
