"""The five terms against width."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import power_laws, style


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = f"{power_laws.KEY} Dotted: predicted slopes. Hollow: within two standard errors of zero."
    narrow = style.narrower_than(6)
    figure = style.canvas(3.9 if narrow else 3.3, style.notes(table, labels, key), width=6.6)
    axes = figure.subplots()
    for term, rows in table.groupby("term", sort=False):
        look, predicted, name = style.look(term), rows["predicted_slope"].iloc[0], style.symbol(term)
        negative = rows["value"] < 0
        if negative.any():
            name = f"$-${name}" if negative.all() else f"$|${name}$|$"
        power_laws.through(axes, rows, predicted, color=look["color"], ls=":", lw=0.8)
        power_laws.series(axes, rows, look, name, f" (predicted ${predicted}$)")
    axes.set_ylabel("term of the variance, mean over test points")
    axes.grid(axis="y")
    if narrow:
        figure.legend(loc="outside upper center")
    else:
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), labelspacing=1.1)
    return figure
