"""How far training moves the kernel, and how near a trained member stays to its linear twin."""

import itertools

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from predvar.plots import power_laws, style

GAP = r"f^{\,\mathrm{gd}} - f^{\,\mathrm{lin}}"
PANELS = {
    "kernel_drift": ("kernel drift", r"$\Vert\Theta_\mathrm{end} - \Theta_0\Vert_F \,/\, \Vert\Theta_0\Vert_F$"),
    "linear_gap": ("gap to the linear twin", rf"mean $|{GAP}|$"),
    "twin_error": ("twin error", rf"$(V[{GAP}] \,/\, V[f^{{\,\mathrm{{lin}}}}])^{{1/2}}$"),
}
LATER_COLOURS = [style.GREY, style.PURPLE, style.ORANGE]
"""The first ensemble's models have their usual colours. Each later ensemble has one colour."""


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = f"{power_laws.KEY} Dotted: slope \N{MINUS SIGN}1, which is predicted for a smooth activation."
    rows_of_panels = len(PANELS) if style.narrower_than(6.5) else 1
    entries = table.groupby(["ensemble", "model"]).ngroups
    figure = style.canvas(0.3 + rows_of_panels * (2 + 0.15 * entries), style.notes(table, labels, key))
    panels = figure.subplots(rows_of_panels, len(PANELS) // rows_of_panels)
    for axes, (quantity, (title, formula)) in zip(panels, PANELS.items(), strict=True):
        own = table[table["quantity"] == quantity]
        for name, colour in zip(labels.ensembles, itertools.chain([""], itertools.cycle(LATER_COLOURS)), strict=False):
            for model, rows in own[own["ensemble"] == name].groupby("model", sort=False):
                look = style.look(model) | ({"color": colour} if colour else {})
                if not colour and quantity != "twin_error":
                    power_laws.through(axes, rows, -1, color=look["color"], ls=":", lw=0.8)
                power_laws.series(
                    axes, rows, look, f"{'ReLU' if name == 'relu' else name}, {style.symbol(model)}", ": "
                )
        style.width_axis(axes, own["width"].tolist())
        axes.set(title=title, ylabel=formula)
        axes.yaxis.set(
            major_locator=LogLocator(subs=(1, 2, 5)),
            major_formatter=StrMethodFormatter("{x:g}"),
            minor_formatter=NullFormatter(),
        )
        axes.grid(axis="y")
        axes.legend(loc="upper center", bbox_to_anchor=(0.45, -0.25), handlelength=1.4, labelspacing=0.2)
    return figure
