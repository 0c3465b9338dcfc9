"""The paper's Figure 1: where each noise source makes an ensemble uncertain."""

import math

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import maps, notes, series, style

CUTS_HEIGHT = 1.15


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    # A control is no ensemble of the figure.
    table = table[table["ensemble"].isin(list(labels.ensembles))]
    looks = {model: look for model, look in series.by_source("lin").items() if model in set(table["model"])}
    all_cuts, count = maps.cuts(table, looks), len(labels.ensembles)
    key = (
        f"Colour: predictive standard deviation (s.d.) out to radius {table['x1'].max():g}, each map on its own linear "
        f"scale. {maps.key(all_cuts)}"
    )
    across = style.columns(len(looks), 1.15)
    lines = math.ceil(len(looks) / across)
    maps_height = 0.2 + lines * (1.07 * min(style.page_width() / across, 1.8) + 0.33)
    heights = [maps_height] if all_cuts.empty else [maps_height, CUTS_HEIGHT]
    figure = style.canvas(count * sum(heights), notes.note(table, labels, key))
    parts = figure.subfigures(count * len(heights), 1, height_ratios=heights * count, squeeze=False)
    for (name, title), (above, *below) in zip(labels.ensembles.items(), parts.reshape(count, -1), strict=True):
        rows = table[table["ensemble"] == name]
        cuts = maps.cuts(rows, looks)
        for index, (model, look) in enumerate(looks.items(), 1):
            maps.panel(above.add_subplot(lines, across, index), rows, model, look, cuts, maps.top(rows, [model]))
        above.suptitle(style.plain(title), x=0.008, ha="left", weight="bold", size="medium")
        for part in below:
            maps.cut_panels(part, rows, cuts, looks)
    return figure
