"""Variance maps of trained ensembles, above those of their linear twins."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import maps, style


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = f"Colour: sample variance; each ensemble shares its scale with its twin. {maps.KEY}"
    figure = style.canvas(4.1, style.notes(table, labels, key))
    grid = figure.subplots(2, 3)
    for column, suffix in zip(grid.T, ("", "_a", "_c"), strict=True):
        models = (f"gd{suffix}", f"lin{suffix}")
        norm = maps.scale(table.loc[table["model"].isin(models), "value"])
        for axes, model in zip(column, models, strict=True):
            maps.colour_bar(axes, maps.panel(axes, table, model, norm), "variance" if suffix == "_c" else "")
    grid[0, 0].set_ylabel("gradient descent\n$x_2$")
    grid[1, 0].set_ylabel("linear twin\n$x_2$")
    return figure
