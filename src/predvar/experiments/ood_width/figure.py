"""The AUROC of the four linear models against width: a row per network, a column per OOD set."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.plots import style
from predvar.plots.set_grid import set_grid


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


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = "Score: predictive variance. Bars and bands: 95 % intervals. Chance is 0.5."
    return set_grid(table, labels, key, _panel)
