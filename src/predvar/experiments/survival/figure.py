"""How far training moves the kernel, and how near a trained member stays to its linear twin."""

import itertools
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from predvar.plots import power_laws, style, sweeps

GAP = r"f^{\,\mathrm{gd}} - f^{\,\mathrm{lin}}"
PANELS = {
    "kernel_drift": ("kernel drift", r"$\Vert\Theta_\mathrm{end} - \Theta_0\Vert_F \,/\, \Vert\Theta_0\Vert_F$"),
    "linear_gap": ("gap to the linear twin", rf"mean $|{GAP}|$"),
    "twin_error": ("twin error", rf"$(V[{GAP}] \,/\, V[f^{{\,\mathrm{{lin}}}}])^{{1/2}}$"),
}
LATER_COLOURS = [style.GREY, style.PURPLE, style.ORANGE, style.GREEN, style.SKY]
"""The first ensemble's models have their usual colours. Each later ensemble has one colour."""


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = f"{power_laws.KEY} Dotted: slope \N{MINUS SIGN}1, which is predicted for a smooth activation."
    note = style.notes(table, labels, power_laws.sweep_key(table) if labels.axis else key)
    curves, quantities = _curves(table, labels), [name for name in PANELS if name in set(table["quantity"])]
    stacked, legend = style.narrower_than(1.7 * len(quantities)), 0 if labels.axis else 0.2 + 0.135 * len(curves)
    figure = style.canvas(len(quantities) * max(1.75, legend + 0.5) if stacked else 2.1 + legend, note)
    panels = figure.subplots(*((len(quantities), 1) if stacked else (1, len(quantities))), squeeze=False)
    for axes, quantity in zip(panels.flat, quantities, strict=True):
        for _, look, own in curves:
            if (rows := own[own["quantity"] == quantity]).empty:
                continue
            if labels.axis:
                power_laws.swept(axes, rows, look, labels)
                continue
            if look["color"] not in LATER_COLOURS and quantity != "twin_error":
                power_laws.through(axes, rows, -1, color=look["color"], ls=":", lw=0.8)
            power_laws.series(axes, rows, look)
        if not labels.axis:
            style.width_axis(axes, table["width"].tolist(), most_labels=3)
            power_laws.slopes(axes, beside=stacked)
        axes.set(title=PANELS[quantity][0], ylabel=PANELS[quantity][1])
        low, high = axes.get_ylim()
        axes.yaxis.set(
            major_locator=LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)),
            major_formatter=StrMethodFormatter("{x:g}"),
            minor_formatter=NullFormatter(),
        )
        axes.grid(axis="y")
    style.legend(figure, [style.handle(name, **look) for name, look, _ in curves])
    return figure


def _curves(table: pd.DataFrame, labels: style.Labels) -> list[tuple[str, dict[str, Any], pd.DataFrame]]:
    """The name, look and rows of each model of each ensemble."""
    families, found = sweeps.families(table, labels), []
    titles = labels._replace(ensembles={title: title for title, _ in families})
    for (title, own), colour in zip(families, itertools.chain([""], itertools.cycle(LATER_COLOURS)), strict=False):
        for model, rows in own.groupby("model"):
            name = ": ".join(filter(None, [style.plain(titles.short(title)), style.title(model)]))
            found.append((name, style.look(model) | ({"color": colour} if colour else {}), rows))
    return found
