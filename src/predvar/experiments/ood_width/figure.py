"""The AUROC of the linear models against width: a row per network, a column per OOD set."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.plots import detection, style, sweeps
from predvar.plots.set_grid import set_grid


def _panel(labels: style.Labels, axes: Axes, table: pd.DataFrame) -> None:
    for model in detection.models(table):
        sweeps.curve(axes, table[table["model"] == model], "x" if labels.axis else "width", **detection.look(model))
    if labels.axis:
        sweeps.axis(axes, labels, most_labels=3)
    else:
        style.width_axis(axes, table["width"].tolist(), most_labels=3)
    axes.margins(x=0.1)


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = "Score: the members' variance. Bands: 95 % intervals."
    if labels.axis:
        table = sweeps.at_most(table, "width")
        key = f"At h = {' and '.join(map(str, table['width'].unique()))}. {key}"
    return set_grid(table, labels, key, partial(_panel, labels))
