"""The paper's Figure 1: where each noise source makes an ensemble uncertain."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.analysis.decomposition import MODELS
from predvar.plots import maps, style


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = f"Colour: predictive variance, each panel on its own logarithmic scale. {maps.KEY}"
    across = 2 if style.narrower_than(6.5) else len(MODELS)
    lines = len(labels.ensembles) * len(MODELS) // across
    line_height = (style.page_width() - 0.6) / across - 0.1
    figure = style.canvas(0.3 + line_height * lines, style.notes(table, labels, key))
    grid = style.wrapped_rows(figure, len(labels.ensembles), len(MODELS), across)
    for row, (name, title) in zip(grid, labels.ensembles.items(), strict=True):
        own = table[table["ensemble"] == name]
        for axes, model in zip(row, MODELS, strict=True):
            maps.colour_bar(axes, maps.panel(axes, own, model, maps.scale(own.loc[own["model"] == model, "value"])))
        for axes in row[::across]:
            axes.set_ylabel(f"{title}\n$x_2$")
    return figure
