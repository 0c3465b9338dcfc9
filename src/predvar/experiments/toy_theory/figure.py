"""The one-layer theory as lines, and sampled ensembles as points."""

import itertools

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import style

TERMS = ("v_a", "v_c", "v_i", "v_cor")
SETS = {"point": "one point", "star": "the star"}
SWEEPS = {"angle": "angle (degrees)", "distance": "distance along $x_2$"}


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = "Lines: theory. Points: sampled, with two standard errors; hollow within two of zero."
    narrow = style.narrower_than(6.5)
    figure = style.canvas(7.4 if narrow else 5.4, style.notes(table, labels, key))
    if narrow:
        grid = figure.subplots(2 * len(TERMS), 2, sharex="col")
        columns = [*grid[: len(TERMS)].T, *grid[len(TERMS) :].T]
    else:
        grid = figure.subplots(len(TERMS), 4, sharex="col")
        columns = list(grid.T)
    for column, (name, sweep) in zip(columns, itertools.product(SETS, SWEEPS), strict=True):
        for axes, term in zip(column, TERMS, strict=True):
            own = table[(table["ensemble"] == name) & (table["sweep"] == sweep) & (table["term"] == term)]
            line, points, look = own[own["source"] == "theory"], own[own["source"] == "sampled"], style.look(term)
            axes.plot(line["position"], line["value"], color=look["color"])
            resolved = points["value"].abs() > 2 * points["se"]
            for rows, face in ((points[resolved], look["color"]), (points[~resolved], "white")):
                axes.errorbar(rows["position"], rows["value"], 2 * rows["se"], ls="", lw=0.7, ms=3, mfc=face, **look)
            axes.locator_params(axis="y", nbins=4)
        column[0].set_title(f"{SETS[name]}, by {sweep}")
        if sweep == "angle":
            column[-1].set_xticks(range(0, 181, 60))
    for axes, name in zip(grid[-1], itertools.cycle(SWEEPS.values())):
        axes.set_xlabel(name)
    for axes, term in zip(grid[:, 0], itertools.cycle(TERMS)):
        axes.set_ylabel(style.symbol(term) if term == "v_a" else rf"$h\,${style.symbol(term)}")
    figure.align_ylabels()
    return figure
