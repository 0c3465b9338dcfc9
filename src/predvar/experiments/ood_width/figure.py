"""The AUROC of the linear models against width: a row per network, a column per OOD set."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.plots import curves, detection, notes, series, style, sweeps

KEY = "Score: the members' variance. Bands: 95 % intervals. Shaded: worse than chance."


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    looks = detection.shown(series.looks(table["model"].unique()), labels)
    key = KEY + detection.key(looks, curves.BASELINE_MARKS)
    if labels.axis:
        table = sweeps.at_most(table, "width")
        key = f"At h = {' and '.join(map(str, table['width'].unique()))}. {key}"

    def x_axis(axes: Axes, rows: pd.DataFrame, most_labels: int) -> None:
        if labels.axis:
            sweeps.axis(axes, labels, most_labels)
        else:
            style.width_axis(axes, rows["width"].tolist(), most_labels)

    rows = detection.rows_of(table, looks).assign(metric="auroc", x=table["width"])
    return curves.draw(sweeps.families(rows, labels), looks, labels, notes.note(table, labels, key), x_axis)
