"""Curves with bands, against a swept number."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from predvar.plots import style
from predvar.settings.captions import shared


def families(table: pd.DataFrame, labels: style.Labels) -> list[tuple[str, pd.DataFrame]]:
    """The title and rows of each row of panels.

    That is one ensemble or, in a sweep over a number, all that differ in it alone. The number is then the column `x`.
    """
    if not labels.axis:
        return [(title, table[table["ensemble"] == name]) for name, title in labels.ensembles.items()]
    about = labels.about
    rows = table.assign(x=table["ensemble"].map(lambda name: about[name].position)).sort_values("x", kind="stable")
    found = []
    for family in dict.fromkeys(each.family for each in about.values()):
        names = [name for name in about if about[name].family == family]
        title = ", ".join(shared([about[name].title for name in names])) or family
        found.append((title, rows[rows["ensemble"].isin(names)]))
    return found


def at_most(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Each ensemble's rows at its largest value in a column, such as `width`."""
    return table[table[column] == table.groupby("ensemble")[column].transform("max")]


def two_errors(rows: pd.DataFrame) -> pd.DataFrame:
    """With the `low` and `high` that `curve` needs, from the column `se`."""
    return rows.assign(low=rows["value"] - 2 * rows["se"], high=rows["value"] + 2 * rows["se"])


def curve(axes: Axes, rows: pd.DataFrame, x: str = "x", **look: Any) -> None:
    """`value` against a column, in a band from `low` to `high`. A single point has a bar."""
    axes.plot(rows[x], rows["value"], **look)
    axes.fill_between(rows[x], rows["low"], rows["high"], color=look["color"], alpha=0.16, lw=0)
    if len(rows) == 1:
        axes.vlines(rows[x], rows["low"], rows["high"], color=look["color"], lw=0.7)


def axis(axes: Axes, labels: style.Labels, most_labels: int = 4) -> None:
    """A tick at each value of the swept number. The scale is logarithmic if they span a factor of 8."""
    ticks = sorted({each.position or 0 for each in labels.about.values()})
    least = ticks[0] or ticks[1]
    if ticks[-1] >= 8 * least and ticks[0]:
        axes.set_xscale("log")
    elif ticks[-1] >= 8 * least:
        axes.set_xscale("symlog", linthresh=least)
    style.label_some(axes, ticks, most_labels)
    axes.set_xlabel(style.plain(labels.axis or ""))
