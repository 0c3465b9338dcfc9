"""The paper's Figure 1: where each noise source makes an ensemble uncertain."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.analysis.decomposition import MODELS
from predvar.plots import maps, style


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = f"Colour: predictive variance, each panel on its own logarithmic scale. {maps.KEY}"
    figure = style.canvas(0.3 + 1.55 * len(labels.ensembles), style.notes(table, labels, key))
    grid = figure.subplots(len(labels.ensembles), len(MODELS), squeeze=False)
    for row, (name, title) in zip(grid, labels.ensembles.items(), strict=True):
        own = table[table["ensemble"] == name]
        for axes, model in zip(row, MODELS, strict=True):
            maps.colour_bar(axes, maps.panel(axes, own, model, maps.scale(own.loc[own["model"] == model, "value"])))
        row[0].set_ylabel(f"{title}\n$x_2$")
    return figure
