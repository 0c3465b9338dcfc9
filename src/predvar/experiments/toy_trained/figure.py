"""Variance maps of trained ensembles, above those of their linear twins."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import maps, style


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = f"Colour: sample variance; each ensemble shares its scale with its twin. {maps.KEY}"
    narrow, width, note = style.narrower_than(5.5), style.page_width(), style.notes(table, labels, key)
    if narrow:
        figure = style.canvas(1.45 * width - 0.25, note)
        pairs = figure.subplots(3, 2)
    else:
        figure = style.canvas(0.57 * width, note)
        pairs = figure.subplots(2, 3).T
    for pair, suffix in zip(pairs, ("", "_a", "_c"), strict=True):
        models = (f"gd{suffix}", f"lin{suffix}")
        norm = maps.scale(table.loc[table["model"].isin(models), "value"])
        for axes, model in zip(pair, models, strict=True):
            colours = maps.panel(axes, table, model, norm)
            if not narrow:
                maps.colour_bar(axes, colours, "variance" if suffix == "_c" else "")
        if narrow:
            maps.colour_bar(pair[1], colours)
    for axes, name in zip(pairs[0], ("gradient descent", "linear twin"), strict=True):
        if narrow:
            axes.annotate(name, (0.5, 1.05), xycoords=axes.title, ha="center", va="bottom")
        else:
            axes.set_ylabel(f"{name}\n$x_2$")
    return figure
