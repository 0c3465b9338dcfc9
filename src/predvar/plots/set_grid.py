"""A figure of AUROC curves, with a row of panels for each ensemble and a column for each OOD set."""

import math
from collections.abc import Callable

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.plots import detection, style, sweeps


def set_grid(
    table: pd.DataFrame, labels: style.Labels, key: str, panel: Callable[[Axes, pd.DataFrame], None]
) -> Figure:
    """`panel` draws the rows of one set and one of `sweeps.families`. `key` explains its marks.

    All panels share one scale, which shows chance.
    """
    shown = detection.result(table, labels)
    sets, families = [name for name in labels.sets if name in set(shown["set"])], sweeps.families(shown, labels)
    across = style.columns(len(sets), 0.9)
    lines = math.ceil(len(sets) / across)
    height = 0.3 + (0.2 + lines * (1.9 if len(families) * lines <= 2 else 1.4)) * len(families)
    note = style.notes(table, labels, f"{key} Shaded: worse than chance.")
    figure = style.canvas(height, note, min(style.WIDTH, 2.4 * len(sets) + 2))
    grid = style.wrapped_rows(figure, len(families), len(sets), across)
    for row, (title, rows) in zip(grid, families, strict=True):
        for index, (axes, against) in enumerate(zip(row, sets, strict=True)):
            axes.sharey(grid[0][0])
            if not (own := rows[rows["set"] == against]).empty:
                panel(axes, own)
            if row is grid[0] or lines > 1:
                axes.set_title(style.plain(labels.sets[against]), pad=3)
            if row is not grid[-1]:
                axes.set_xlabel("")
            axes.tick_params(labelleft=index % across == 0)
            axes.set_ylabel("" if index % across else "AUROC")
            axes.xaxis.labelpad = 1
        style.heading(row[0], title)
    for row in grid:
        for axes in row:
            detection.chance(axes)
        detection.name_chance(row[across - 1])
    detection.legend(figure, shown)
    return figure
