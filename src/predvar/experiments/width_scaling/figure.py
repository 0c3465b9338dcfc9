"""The five terms against width, in a panel for each network."""

import math

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import power_laws, style, sweeps


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    # The dense networks by depth, and then the convolutional ones.
    order = sorted(labels.about, key=lambda name: (labels.about[name].convolutional, labels.about[name].depth))
    ensembles = {name: labels.ensembles[name] for name in order or labels.ensembles}
    labels = labels._replace(ensembles=ensembles, about={name: labels.about[name] for name in order})
    figure = (_by_sweep if labels.axis else _by_width)(table, labels)
    powers = {0: "constant", -1: "$1/h$", -2: "$1/h^2$"}
    terms = table.drop_duplicates("term").itertuples()
    handles = [style.handle(f"{style.title(t.term)}: {powers[t.predicted_slope]}", **style.look(t.term)) for t in terms]
    style.legend(figure, handles)
    return figure


def _by_width(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = f"The legend and the dotted lines give the predicted orders. {power_laws.KEY} {power_laws.HOLLOW}"
    if not table["wide_enough"].all():
        key += " Shaded: too narrow for the orders to show, as the remainder exceeds a first-order term."
    count = len(labels.ensembles)
    across = style.columns(count, max(2.5, style.page_width() / 3))
    figure = style.canvas(2.1 * math.ceil(count / across) if count > 1 else 2.6, style.notes(table, labels, key))
    (panels,) = style.wrapped_rows(figure, 1, count, across)
    for index, (axes, (title, own)) in enumerate(zip(panels, sweeps.families(table, labels), strict=True)):
        axes.sharey(panels[0])
        for width in own.loc[~own["wide_enough"], "width"].unique():
            axes.axvspan(width / 1.12, width * 1.12, color="#EEEEEE", lw=0, zorder=0)
        for term, rows in own.groupby("term", sort=False):
            look = style.look(term)
            power_laws.through(axes, rows, rows["predicted_slope"].iloc[0], color=look["color"], ls=":", lw=0.8)
            power_laws.series(axes, rows, look, f"{power_laws.signed(style.symbol(term), rows)}, slope\n")
        axes.set_title(style.plain(style.folded(title, style.page_width() / across - 0.5)), loc="left", weight="bold")
        axes.set_ylabel("" if index % across else "mean over test points")
        axes.tick_params(which="both", labelleft=index % across == 0)
        axes.grid(axis="y")
        power_laws.slopes(axes, beside=True, title=None)
    return figure


def _by_sweep(table: pd.DataFrame, labels: style.Labels) -> Figure:
    families = sweeps.families(table, labels)
    key = f"{power_laws.sweep_key(table)} Dotted: predicted slopes. Unresolved slopes are left out."
    figure = style.canvas(0.2 + 1.75 * len(families), style.notes(table, labels, key))
    grid = figure.subplots(len(families), 2, sharey="col", squeeze=False)
    for (sizes, slopes), (title, own) in zip(grid, families, strict=True):
        for term, rows in own.groupby("term", sort=False):
            power_laws.swept(sizes, rows, style.look(term), labels)
            fits = rows[rows["slope_resolved"]].drop_duplicates("ensemble")
            fits = fits.assign(value=fits["slope"], se=fits["slope_se"])
            sweeps.curve(slopes, sweeps.two_errors(fits), **style.look(term))
            slopes.axhline(rows["predicted_slope"].iloc[0], color=style.GREY, ls=":", lw=0.8, zorder=0)
        sweeps.axis(slopes, labels)
        sizes.set_ylabel("mean over test points")
        slopes.set_ylabel("slope against width")
        style.heading(sizes, title)
    return figure
