"""How far training moves the kernel, and how near a trained member stays to its linear twin."""

import itertools
from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from predvar.plots import facets, notes, power_laws, series, style, sweeps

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
    note = notes.note(table, labels, power_laws.sweep_key(table) if labels.axis else key)
    curves = list(_curves(table.assign(panel=table["quantity"]), labels))
    looks = {look.label: look for look, _ in curves}
    rows = pd.concat([curve.assign(series=look.label) for look, curve in curves])
    layers = list(power_laws.layers(rows, looks, labels))
    if not labels.axis:
        layers.insert(0, power_laws.predicted(rows[rows["is_first"] & (rows["panel"] != "twin_error")], -1))

    quantities = [name for name in PANELS if name in set(table["quantity"])]
    stacked, legend = style.narrower_than(1.7 * len(quantities)), 0 if labels.axis else 0.2 + 0.135 * len(looks)
    figure = style.canvas(len(quantities) * max(1.75, legend + 0.5) if stacked else 2.1 + legend, note)
    for quantity, axes in facets.wrapped(figure, layers, looks, quantities, 1 if stacked else len(quantities)).items():
        power_laws.log_axes(axes, table, labels, most_labels=3)
        if not labels.axis:
            power_laws.slopes(axes, rows[rows["panel"] == quantity], looks, beside=stacked)
        axes.set(title=PANELS[quantity][0], ylabel=PANELS[quantity][1])
        low, high = axes.get_ylim()
        axes.yaxis.set(
            major_locator=LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)),
            major_formatter=StrMethodFormatter("{x:g}"),
            minor_formatter=NullFormatter(),
        )
    style.legend(figure, [look.handle() for look in looks.values()])
    return figure


def _curves(table: pd.DataFrame, labels: style.Labels) -> Iterator[tuple[series.Series, pd.DataFrame]]:
    """The series and rows of each model of each ensemble."""
    families = sweeps.families(table, labels)
    titles = labels._replace(ensembles={family.title: family.title for family in families})
    for (title, rows), colour in zip(families, itertools.chain([""], itertools.cycle(LATER_COLOURS)), strict=False):
        for model, look in series.looks(rows["model"].unique()).items():
            words = ": ".join(filter(None, [titles.short(title), look.words]))
            curve = rows[rows["model"] == model].assign(is_first=not colour)
            yield look._replace(words=words, colour=colour or look.colour), curve
