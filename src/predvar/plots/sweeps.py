"""The families of ensembles that a sweep makes, and the axis of a swept number."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from predvar.plots import style
from predvar.settings.captions import shared
from predvar.settings.present import About


class Family(NamedTuple):
    """The ensembles that share a row of panels."""

    title: str
    rows: pd.DataFrame


def families(table: pd.DataFrame, labels: style.Labels) -> list[Family]:
    """Each ensemble alone or, in a sweep over a number, all that differ only in that number, which becomes `x`."""
    if not labels.axis:
        return [Family(title, table[table["ensemble"] == name]) for name, title in labels.ensembles.items()]
    positions = {name: about.position for name, about in labels.about.items()}
    rows = table.assign(x=table["ensemble"].map(positions)).sort_values("x", kind="stable")
    return _grouped(rows, labels, lambda about: about.family)


def by_swept_values(table: pd.DataFrame, labels: style.Labels) -> list[Family]:
    """A family for each combination of swept values, for a kind whose own axis runs across its ensembles."""
    return _grouped(table, labels, lambda about: tuple(about.swept))


def _grouped(table: pd.DataFrame, labels: style.Labels, key: Callable[[About], Hashable]) -> list[Family]:
    groups: dict[Hashable, dict[str, About]] = {}
    for name, about in labels.about.items():
        groups.setdefault(key(about), {})[name] = about
    return [
        Family(
            ", ".join(shared([about.title for about in group.values()])) or next(iter(group.values())).family,
            table[table["ensemble"].isin(group)],
        )
        for group in groups.values()
    ]


def at_most(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Each ensemble's rows at its largest value in a column, such as `width`."""
    return table[table[column] == table.groupby("ensemble")[column].transform("max")]


def two_errors(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with `low` and `high` at two standard errors from `value`."""
    return rows.assign(low=rows["value"] - 2 * rows["se"], high=rows["value"] + 2 * rows["se"])


def axis(axes: Axes, labels: style.Labels, most_labels: int = 4) -> None:
    """Put a tick at each value of the swept number. The scale is logarithmic if the values span a factor of 8."""
    ticks = sorted({about.position or 0 for about in labels.about.values()})
    least = ticks[0] or ticks[1]
    if ticks[-1] >= 8 * least and ticks[0]:
        axes.set_xscale("log")
    elif ticks[-1] >= 8 * least:
        axes.set_xscale("symlog", linthresh=least)
    style.label_some(axes, ticks, most_labels)
    axes.set_xlabel(style.plain(labels.axis or ""))
