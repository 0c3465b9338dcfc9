"""AUROC against the number of members: a row per network, a column per OOD set."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.analysis.ood import FEW_REPLICATES
from predvar.plots import detection, style, sweeps
from predvar.plots.set_grid import set_grid


def _by_size(axes: Axes, table: pd.DataFrame) -> None:
    for model in detection.models(table):
        sweeps.curve(axes, table[table["model"] == model], "size", **detection.look(model) | {"ms": 2.8})
    if table["size"].max() > (members := table["members"].iloc[0]):
        axes.axvline(members, color=style.GREY, lw=0.7, ls=":")
    style.width_axis(axes, table["size"].tolist(), most_labels=3)
    axes.set_xlabel("members")


def _by_sweep(labels: style.Labels, axes: Axes, table: pd.DataFrame) -> None:
    most, fewest = sweeps.at_most(table, "size"), table[table["size"] == table["size"].min()]
    for model in detection.models(table):
        look = detection.look(model)
        sweeps.curve(axes, fewest[fewest["model"] == model], **look | {"ls": ":", "marker": ""})
        sweeps.curve(axes, most[most["model"] == model], **look)
    sweeps.axis(axes, labels, most_labels=3)


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = "Score: the members' variance. Bands: 95 % intervals."
    if labels.axis:
        most = " or ".join(map(str, sweeps.at_most(table, "size")["size"].unique()))
        key += f" Solid: {most} members. Dotted: {table['size'].min()}."
        return set_grid(table, labels, key, partial(_by_sweep, labels))
    pooled = table["size"] > table["members"]
    pools = table["members"] * table["replicates"] // table["size"]
    # A single pool has its error from the replicates within it. Two or three have it from their own few values.
    vague = pooled & (pools > 1) & (pools < FEW_REPLICATES) & ("size" not in labels.asked)
    if pooled.any():
        key += " Right of a dotted line, replicates are pooled."
    if vague.any():
        key += " Sizes that fill only two or three pools are left out, as so few say little of their spread."
    return set_grid(table[~vague], labels, key, _by_size)
