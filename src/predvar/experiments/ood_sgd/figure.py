"""Accuracy and OOD detection of SGD ensembles, beside two baselines."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import detection, style
from predvar.plots.typeset import typeset

__all__ = ["draw", "typeset"]


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = "Score: variance of the softmax; entropy is that of the plain ensemble's mean. Bars: 95 % intervals."
    figure = style.canvas(2.6, style.notes(table, labels, key))
    sets = len(labels.sets) - 1
    detection.metrics(figure.subplots(1, 3, width_ratios=[0.9, sets, sets]), table, labels)
    detection.legend(figure, table)
    return figure
