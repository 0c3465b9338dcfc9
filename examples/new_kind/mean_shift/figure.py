"""The shift against width."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import style


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    figure = style.canvas(2.5, style.notes(table, labels, "Bars: two standard errors."))
    axes = figure.subplots()
    axes.errorbar(table["width"], table["value"], 2 * table["se"], **style.look("lin_c"))
    axes.set(yscale="log", ylabel="distance from the infinite-width mean")
    style.width_axis(axes, table["width"].tolist())
    return figure
