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
    narrow, count, sets = style.narrower_than(detection.SIDE_BY_SIDE), len(labels.ensembles), len(labels.sets) - 1
    figure = style.canvas(0.3 + (4.3 if narrow else 3.7) * count, style.notes(table, labels, key))
    # The places of each ensemble's three metrics, and of its scores.
    if narrow:
        grid = figure.add_gridspec(4 * count, 1, height_ratios=[3, 5, 5, 4] * count)
        places = [[grid[4 * index + i] for i in range(4)] for index in range(count)]
    else:
        grid = figure.add_gridspec(2 * count, 3, width_ratios=[1, sets, sets], height_ratios=[3, 2] * count)
        places = [[*(grid[2 * index, i] for i in range(3)), grid[2 * index + 1, :]] for index in range(count)]
    for own_places, (name, title) in zip(places, labels.ensembles.items(), strict=True):
        own = table[table["ensemble"] == name]
        *row, scores = map(figure.add_subplot, own_places)
        detection.metrics(row, own, labels)
        first = row[0] if narrow and row[0].get_visible() else row[1]
        first.set_title(title, loc="left", weight="bold")
        scores.set(yscale="log", ylabel="score: variance")
        detection.dots(scores, own, "score_middle_90", labels, line=0.6)
        detection.dots(scores, own, "score_middle_50", labels, line=2.0)
    detection.legend(figure, table)
    return figure
