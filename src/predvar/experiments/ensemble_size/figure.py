"""AUROC against the number of members: a row per network, a column per OOD set."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.plots import detection, style
from predvar.plots.set_grid import set_grid


def _panel(axes: Axes, table: pd.DataFrame) -> None:
    for model in detection.models(table):
        rows, look = table[table["model"] == model], style.look(model)
        axes.plot(rows["size"], rows["value"], ms=3, label=style.symbol(model), **look)
        axes.fill_between(rows["size"], rows["low"], rows["high"], color=look["color"], alpha=0.1, lw=0)
    if table["size"].max() > (members := table["members"].iloc[0]):
        axes.axvline(members, color=style.GREY, lw=0.7, ls=":")
    style.width_axis(axes, table["size"].tolist(), most_labels=3 if style.narrower_than(4) else 6)
    axes.set_xlabel("members")


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = "Score: predictive variance. Bands: 95 % intervals. Right of a dotted line, replicates are pooled."
    return set_grid(table, labels, key, _panel)
