"""The paper's Figure 1: where each noise source makes an ensemble uncertain."""

import math

import pandas as pd
from matplotlib.figure import Figure

from predvar.analysis.decomposition import MODELS
from predvar.plots import maps, style

CUTS_HEIGHT = 1.15


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    table = table[table["ensemble"].isin(table.loc[table["model"] != "target", "ensemble"])]
    mapped, present = table["ensemble"].unique(), set(table["model"])
    models, cut = [model for model in MODELS if model in present], [[m] for m in MODELS if f"ray:{m}" in present]
    key = (
        f"Colour: predictive standard deviation (s.d.) out to radius {table['x1'].max():g}, each map on its own linear "
        f"scale. {maps.key(table)}"
    )
    across = style.columns(len(models), 1.15)
    lines = math.ceil(len(models) / across)
    heights = [0.2 + lines * (1.07 * min(style.page_width() / across, 1.8) + 0.33), *[CUTS_HEIGHT] * bool(cut)]
    figure = style.canvas(len(mapped) * sum(heights), style.notes(table, labels, key))
    parts = figure.subfigures(len(mapped) * len(heights), 1, height_ratios=heights * len(mapped), squeeze=False)
    for name, (above, *below) in zip(mapped, parts.reshape(len(mapped), -1), strict=True):
        own = table[table["ensemble"] == name]
        for index, model in enumerate(models, 1):
            maps.panel(above.add_subplot(lines, across, index), own, model, maps.top(own, [model]))
        above.suptitle(style.plain(labels.ensembles[name]), x=0.008, ha="left", weight="bold", size="medium")
        for part in below:
            maps.cut_panels(part.subplots(1, 2, sharey=True), own, cut)
    return figure
