"""Accuracy and OOD detection of SGD ensembles, beside two baselines."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import detection, style
from predvar.plots.typeset import typeset

__all__ = ["draw", "typeset"]


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = "Score: variance of the softmax; entropy is that of the plain ensemble's mean. Bars: 95 % intervals."
    sets, note = len(labels.sets) - 1, style.notes(table, labels, key)
    if style.narrower_than(detection.SIDE_BY_SIDE):
        figure = style.canvas(4.6, note)
        panels = figure.subplots(3, 1, height_ratios=[2, 3, 3])
    else:
        figure = style.canvas(2.6, note)
        panels = figure.subplots(1, 3, width_ratios=[0.9, sets, sets])
    detection.metrics(panels, table, labels)
    detection.legend(figure, table)
    return figure
