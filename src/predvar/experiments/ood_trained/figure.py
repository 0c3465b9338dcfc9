"""Accuracy, OOD detection and score distributions of trained ensembles and their linear twins."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import detection, style
from predvar.plots.typeset import typeset

__all__ = ["draw", "typeset"]


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = (
        "Hollow: linear twins. Bars: 95 % intervals; for scores, the middle 50 % and 90 % of points around the median."
    )
    figure = style.canvas(0.3 + 3.7 * len(labels.ensembles), style.notes(table, labels, key))
    sets = len(labels.sets) - 1
    grid = figure.add_gridspec(
        2 * len(labels.ensembles), 3, width_ratios=[1, sets, sets], height_ratios=[3, 2] * len(labels.ensembles)
    )
    for index, (name, title) in enumerate(labels.ensembles.items()):
        own = table[table["ensemble"] == name]
        row = [figure.add_subplot(grid[2 * index, i]) for i in range(3)]
        detection.metrics(row, own, labels)
        row[1].set_title(title, loc="left", weight="bold")
        scores = figure.add_subplot(grid[2 * index + 1, :], yscale="log", ylabel="score: variance")
        detection.dots(scores, own, "score_middle_90", labels, line=0.6)
        detection.dots(scores, own, "score_middle_50", labels, line=2.0)
    detection.legend(figure, table)
    return figure
