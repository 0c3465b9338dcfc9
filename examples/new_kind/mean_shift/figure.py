"""The shift against width."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import style, sweeps


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    families = sweeps.families(sweeps.two_errors(table), labels)
    key = "Bands: two standard errors." + " At the largest width." * bool(labels.axis)
    figure = style.canvas(2.5 * len(families), style.notes(table, labels, key))
    for (axes,), (title, rows) in zip(figure.subplots(len(families), squeeze=False), families, strict=True):
        if labels.axis:
            sweeps.curve(axes, sweeps.at_most(rows, "width"), **style.look("lin_c"))
            sweeps.axis(axes, labels)
        else:
            sweeps.curve(axes, rows, "width", **style.look("lin_c"))
            style.width_axis(axes, rows["width"].tolist())
        axes.set(yscale="log", ylabel="distance from the infinite-width mean")
        style.heading(axes, title)
    return figure
