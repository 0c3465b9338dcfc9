"""The one-layer theory as lines, and sampled ensembles as points."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.plots import style

TERMS = ("v_a", "v_c", "v_i", "v_cor")
SETS = {"point": "one point", "star": "the star"}
SWEEPS = {"angle": "angle (°)", "distance": "distance"}


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = (
        "Probes lie on half a circle, and on the vertical axis. Bars: two standard errors. Hollow: within two of zero."
    )
    terms = [term for term in TERMS if term in set(table["term"])]
    probes = list(table.groupby(["ensemble", "sweep"], sort=False))
    across = style.columns(len(probes), 1.15)
    lines = len(probes) // across
    figure = style.canvas(lines * (0.55 + len(terms) * (0.8 if lines > 1 else 1.1)), style.notes(table, labels, key))
    parts = figure.subfigures(lines, 1, squeeze=False).flat
    grids = [part.subplots(len(terms), across, sharex="col", squeeze=False) for part in parts]
    for column, ((name, sweep), rows) in zip((each for grid in grids for each in grid.T), probes, strict=True):
        for axes, term in zip(column, terms, strict=True):
            _panel(axes, rows[rows["term"] == term], term)
        column[0].set_title(SETS[name])
        column[-1].set_xlabel(SWEEPS[sweep])
        if sweep == "angle":
            column[-1].set_xticks(range(0, 181, 90))
    for grid in grids:
        for axes, term in zip(grid[:, 0], terms, strict=True):
            scaled = style.symbol(term) if term == "v_a" else rf"$h\,${style.symbol(term)}"
            axes.set_ylabel(f"{style.words(term).removesuffix(' noise')}\n{scaled}", color=style.look(term)["color"])
    figure.align_ylabels()
    sampled = style.handle("sampled ensembles", ls="", **style.look(""))
    style.legend(figure, [style.handle("theory", color=style.BLACK), sampled])
    return figure


def _panel(axes: Axes, table: pd.DataFrame, term: str) -> None:
    line, points, look = table[table["source"] == "theory"], table[table["source"] == "sampled"], style.look(term)
    axes.plot(line["position"], line["value"], color=look["color"])
    resolved = points["value"].abs() > 2 * points["se"]
    for rows, face in ((points[resolved], look["color"]), (points[~resolved], "white")):
        axes.errorbar(rows["position"], rows["value"], 2 * rows["se"], ls="", lw=0.7, ms=3, mfc=face, **look)
    axes.locator_params(axis="y", nbins=4)
