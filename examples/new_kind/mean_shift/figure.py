"""The shift against width, in a panel for each family of ensembles."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import facets, notes, series, style, sweeps


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    rows = sweeps.two_errors(table).assign(series="lin_c", x=table["width"])
    # In a sweep over a number, that number becomes `x`.
    families = sweeps.families(sweeps.at_most(rows, "width") if labels.axis else rows, labels)
    rows = pd.concat([family.rows.assign(panel=family.title) for family in families])
    key = "Bands: two standard errors." + " At the largest width." * bool(labels.axis)
    figure, looks = style.canvas(2.5 * len(families), notes.note(table, labels, key)), series.looks(["lin_c"])
    panels = facets.wrapped(figure, facets.curves(rows, looks), looks, [family.title for family in families], across=1)
    for title, axes in panels.items():
        if labels.axis:
            sweeps.axis(axes, labels)
        else:
            style.width_axis(axes, rows["width"].tolist())
        axes.set(yscale="log", ylabel="distance from the infinite-width mean")
        style.heading(axes, title)
    return figure
