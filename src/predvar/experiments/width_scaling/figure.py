"""The five terms against width, in a panel for each network."""

import math

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import power_laws, style


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = f"{power_laws.KEY} Dotted, and in brackets: predicted slopes. {power_laws.HOLLOW}"
    if not table["wide_enough"].all():
        key += " Shaded: too narrow for the orders to show, as the remainder exceeds a first-order term."
    count = len(labels.ensembles)
    across = 1 if style.narrower_than(6) else min(count, 2)
    lines = math.ceil(count / across)
    figure = style.canvas(2.1 * lines if count > 1 else 3, style.notes(table, labels, key))
    (panels,) = style.wrapped_rows(figure, 1, count, across)
    for axes, (name, title) in zip(panels, labels.ensembles.items(), strict=True):
        own = table[table["ensemble"] == name]
        for width in own.loc[~own["wide_enough"], "width"].unique():
            axes.axvspan(width / 1.12, width * 1.12, color="#EEEEEE", lw=0, zorder=0)
        for term, rows in own.groupby("term", sort=False):
            look, predicted = style.look(term), rows["predicted_slope"].iloc[0]
            power_laws.through(axes, rows, predicted, color=look["color"], ls=":", lw=0.8)
            power_laws.series(axes, rows, look, f"{power_laws.signed(style.symbol(term), rows)} (${predicted}$)", "\n")
        axes.set(title=title, ylabel="mean over test points")
        axes.grid(axis="y")
        axes.legend(loc="center left", bbox_to_anchor=(1.03, 0.45), handlelength=0.8, labelspacing=0.3, borderpad=0)
    return figure
