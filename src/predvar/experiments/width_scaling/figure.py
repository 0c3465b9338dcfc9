"""The five terms against width, in a panel for each network."""

import math

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import facets, notes, power_laws, series, style, sweeps
from predvar.plots.series import Looks

ORDERS = {0: "constant", -1: "$1/h$", -2: "$1/h^2$"}


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    # The dense networks by depth, and then the convolutional ones.
    order = sorted(labels.about, key=lambda name: (labels.about[name].convolutional, labels.about[name].depth))
    ensembles = {name: labels.ensembles[name] for name in order}
    labels = labels._replace(ensembles=ensembles, about={name: labels.about[name] for name in order})
    looks = series.looks(table["term"].unique())
    figure = (_by_sweep if labels.axis else _by_width)(table.assign(series=table["term"]), looks, labels)
    slopes = dict(zip(table["term"], table["predicted_slope"], strict=True))
    style.legend(figure, [look.handle(f"{look.label}: {ORDERS[slopes[term]]}") for term, look in looks.items()])
    return figure


def _by_width(table: pd.DataFrame, looks: Looks, labels: style.Labels) -> Figure:
    key = f"The legend and the dotted lines give the predicted orders. {power_laws.KEY} {power_laws.HOLLOW}"
    if not table["wide_enough"].all():
        key += " Shaded: too narrow for the orders to show, as the remainder exceeds a first-order term."
    count, rows = len(labels.ensembles), table.assign(panel=table["ensemble"])
    across = style.columns(count, max(2.5, style.page_width() / 3))
    figure = style.canvas(2.1 * math.ceil(count / across) if count > 1 else 2.6, notes.note(table, labels, key))
    layers = [power_laws.predicted(rows, rows["predicted_slope"]), *power_laws.layers(rows, looks, labels)]
    panels = facets.wrapped(figure, layers, looks, list(labels.ensembles), across)
    for index, (name, axes) in enumerate(panels.items()):
        network = rows[rows["panel"] == name]
        power_laws.log_axes(axes, network, labels)
        power_laws.slopes(axes, network, looks, beside=True, entry="{}, slope\n{}".format, title=None)
        for width in network.loc[~network["wide_enough"], "width"].unique():
            axes.axvspan(width / 1.12, width * 1.12, color="#EEEEEE", lw=0, zorder=0)
        title = style.folded(labels.ensembles[name], style.page_width() / across - 0.5)
        axes.set_title(style.plain(title), loc="left", weight="bold")
        axes.set_ylabel("" if index % across else "mean over test points")
        axes.tick_params(which="both", labelleft=index % across == 0)
    facets.common_range(panels.values(), "y")
    return figure


def _by_sweep(table: pd.DataFrame, looks: Looks, labels: style.Labels) -> Figure:
    families = sweeps.families(table, labels)
    key = f"{power_laws.sweep_key(table)} Dotted: predicted slopes. Unresolved slopes are left out."
    figure = style.canvas(1.95 * len(families), notes.note(table, labels, key))
    grids = []
    for block, (_, rows) in zip(facets.blocks(figure, [family.title for family in families]), families, strict=True):
        fits = rows[rows["slope_resolved"]].drop_duplicates(["ensemble", "term"])
        fits = sweeps.two_errors(fits.assign(panel="slope", value=fits["slope"], se=fits["slope_se"]))
        layers = [*power_laws.layers(rows.assign(panel="size"), looks, labels), *facets.curves(fits, looks)]
        grids.append(panels := facets.wrapped(block, layers, looks, ["size", "slope"], 2))
        power_laws.log_axes(panels["size"], rows, labels)
        sweeps.axis(panels["slope"], labels)
        for slope in rows["predicted_slope"].unique():
            panels["slope"].axhline(slope, color=style.GREY, ls=":", lw=0.8, zorder=0)
        panels["size"].set_ylabel("mean over test points")
        panels["slope"].set_ylabel("slope against width")
    for name in ("size", "slope"):
        facets.common_range([panels[name] for panels in grids], "y")
    return figure
