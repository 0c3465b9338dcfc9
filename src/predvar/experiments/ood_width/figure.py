"""The AUROC of the four linear models against width: a row per network, a column per OOD set."""

import math

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.plots import style


def _panel(axes: Axes, table: pd.DataFrame) -> None:
    for index, (model, rows) in enumerate(table.groupby("model", sort=False)):
        if model in style.BASELINES:
            colour, dashes = (style.BLUE, "--") if model == "limit" else (style.GREY, ":")
            axes.axhline(rows["value"].iloc[0], lw=0.9, label=style.symbol(model), color=colour, ls=dashes)
            axes.axhspan(rows["low"].iloc[0], rows["high"].iloc[0], color=colour, alpha=0.08, lw=0)
            continue
        errors = [rows["value"] - rows["low"], rows["high"] - rows["value"]]
        # A small shift keeps the bars apart.
        x = rows["width"] * 2 ** (0.07 * (index - 1.5))
        axes.errorbar(x, rows["value"], errors, elinewidth=0.6, ms=3, label=style.symbol(model), **style.look(model))
    style.width_axis(axes, table["width"].tolist(), most_labels=3 if style.narrower_than(4) else 6)
    axes.locator_params(axis="y", nbins=5)


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    sets = list(labels.sets)[1:]
    key = "Score: predictive variance. Bars and bands: 95 % intervals. Chance is 0.5."
    width = max(style.WIDTH, 1.6 * len(sets)) if len(sets) > 1 else 4.8
    fitting = max(int(style.page_width(width) / 1.59), 2)
    lines_each = math.ceil(len(sets) / fitting)
    across, lines, wrapped = math.ceil(len(sets) / lines_each), len(labels.ensembles) * lines_each, lines_each > 1
    figure = style.canvas(0.4 + (1.6 if wrapped else 1.8) * lines, style.notes(table, labels, key), width)
    grid = style.wrapped_rows(figure, len(labels.ensembles), len(sets), across)
    for row, (name, title) in zip(grid, labels.ensembles.items(), strict=True):
        for axes, top, key in zip(row, grid[0], sets, strict=True):
            if axes is not top:
                axes.sharey(top)
            _panel(axes, table[(table["ensemble"] == name) & (table["set"] == key)])
            if axes is top or wrapped:
                axes.set_title(style.plain(labels.sets[key]))
        for axes in row[::across]:
            axes.set_ylabel(f"{title}\nAUROC")
    handles, names = grid[0][0].get_legend_handles_labels()
    figure.legend(
        [*handles[2:], *handles[:2]],
        [*names[2:], *names[:2]],
        loc="outside upper center",
        ncols=3 if style.narrower_than(4.8) else 6,
        columnspacing=1.2,
    )
    return figure
