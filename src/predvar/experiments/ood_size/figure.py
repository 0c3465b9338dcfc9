"""Against the number of training images: a panel of AUROCs for each OOD set, and one for the accuracy."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.analysis.detectors import INFINITE_WIDTH_MEAN
from predvar.plots import curves, detection, notes, series, style, sweeps

KEY = "Score: a term of the variance. Bands: 95 % intervals. Shaded: worse than chance."
AT_INFINITE_WIDTH = {
    "limit": series.Series("functional noise at infinite width", style.BLACK, "d"),
    INFINITE_WIDTH_MEAN.model: series.Series("accuracy at infinite width", style.GREY),
}
"""This figure is about the infinitely wide network too, so `limit` is no faint baseline here."""


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    models = series.looks(table["model"].unique())
    looks = detection.shown({name: AT_INFINITE_WIDTH.get(name, look) for name, look in models.items()}, labels)
    families = sweeps.by_swept_values(detection.rows_of(table, looks).assign(x=table["train"]), labels)
    note = notes.note(table, labels, KEY + detection.key(looks, curves.BASELINE_MARKS))
    return curves.draw(families, looks, labels, note, _size_axis, [detection.LEVELS])


def _size_axis(axes: Axes, rows: pd.DataFrame, most_labels: int) -> None:
    axes.set(xscale="log", xlabel="training points $N$")
    style.label_some(axes, sorted(set(rows["train"])), most_labels)
