"""A figure of AUROC with a row of panels for each ensemble, and a column for each OOD set."""

import math
import re
from collections.abc import Callable

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.plots import style


def set_grid(
    table: pd.DataFrame, labels: style.Labels, key: str, panel: Callable[[Axes, pd.DataFrame], None]
) -> Figure:
    """`panel` draws the rows of one ensemble and set, with labels for the legend. `key` explains its marks."""
    sets = list(labels.sets)[1:]
    width = max(style.WIDTH, 1.6 * len(sets)) if len(sets) > 1 else 4.8
    fitting = max(int(style.page_width(width) / 1.59), 2)
    lines_each = math.ceil(len(sets) / fitting)
    across, lines, wrapped = math.ceil(len(sets) / lines_each), len(labels.ensembles) * lines_each, lines_each > 1
    figure = style.canvas(0.4 + (1.6 if wrapped else 1.8) * lines, style.notes(table, labels, key), width)
    grid = style.wrapped_rows(figure, len(labels.ensembles), len(sets), across)
    for row, (name, title) in zip(grid, labels.ensembles.items(), strict=True):
        for axes, top, against in zip(row, grid[0], sets, strict=True):
            if axes is not top:
                axes.sharey(top)
            panel(axes, table[(table["ensemble"] == name) & (table["set"] == against)])
            axes.locator_params(axis="y", nbins=5)
            if axes is top or wrapped:
                axes.set_title(style.plain(labels.sets[against]))
        for axes in row[::across]:
            axes.set_ylabel(f"{style.plain(two_lines(title))}\nAUROC")
    handles, names = grid[0][0].get_legend_handles_labels()
    entries = sorted(zip(handles, names, strict=True), key=lambda entry: entry[1] in style.BASELINES.values())
    columns = 3 if style.narrower_than(4.8) else 6
    figure.legend(*zip(*entries, strict=True), loc="outside upper center", ncols=columns, columnspacing=1.2)
    return figure


def two_lines(title: str) -> str:
    """An ensemble's title, with what a sweep has added to it on a second line."""
    return re.sub(r", (?=\w+: )", "\n", title, count=1)
