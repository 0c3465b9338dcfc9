"""AUROC against the number of members: a row per network, a column per OOD set."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.analysis.ood import FEW_REPLICATES
from predvar.plots import curves, detection, notes, series, style, sweeps
from predvar.plots.series import Looks

KEY = "Score: the members' variance. Bands: 95 % intervals. Shaded: worse than chance."
FEWEST = series.Stroke(width=0.9, dashes=":", size=0, band=0.08)


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    looks = detection.shown(series.looks(table["model"].unique()), labels)
    rows, key = (
        detection.rows_of(table, looks).assign(metric="auroc"),
        KEY + detection.key(looks, curves.BASELINE_MARKS),
    )
    return (_by_sweep if labels.axis else _by_size)(table, rows, looks, labels, key)


def _by_size(table: pd.DataFrame, rows: pd.DataFrame, looks: Looks, labels: style.Labels, key: str) -> Figure:
    pooled = rows["size"] > rows["members"]
    pools = rows["members"] * rows["replicates"] // rows["size"]
    # A single pool has its error from the replicates within it. Two or three have it from their own few values.
    vague = pooled & (pools > 1) & (pools < FEW_REPLICATES) & ("size" not in labels.asked)
    if pooled.any():
        key += " Right of an upright line, replicates are pooled."
    if vague.any():
        key += " Sizes that fill only two or three pools are left out, as so few say little of their spread."
    families = sweeps.families(rows.assign(x=rows["size"])[~vague], labels)
    return curves.draw(families, looks, labels, notes.note(table, labels, key), _size_axis)


def _size_axis(axes: Axes, rows: pd.DataFrame, most_labels: int) -> None:
    if rows["size"].max() > (members := rows["members"].iloc[0]):
        axes.axvline(members, color=style.GREY, lw=0.7, ls=":")
    style.width_axis(axes, rows["size"].tolist(), most_labels)
    axes.set_xlabel("members")


def _by_sweep(table: pd.DataFrame, rows: pd.DataFrame, looks: Looks, labels: style.Labels, key: str) -> Figure:
    """The largest and the smallest ensemble, against the swept number."""
    largest, least = sweeps.at_most(rows, "size"), rows["size"].min()
    fewest = rows[rows["size"] == least].drop(largest.index, errors="ignore")
    key += f" Solid: {' or '.join(map(str, largest['size'].unique()))} members."
    key += f" Dotted: {least}." * (not fewest.empty)
    dotted = {
        f"{name} fewest": look._replace(words=f"{look.words}, {least} members", symbol="", stroke=FEWEST)
        for name, look in looks.items()
    }
    families = sweeps.families(pd.concat([largest, fewest.assign(series=fewest["series"] + " fewest")]), labels)
    note = notes.note(table, labels, key)
    return curves.draw(
        families, {**looks, **dotted}, labels, note, lambda axes, _, most: sweeps.axis(axes, labels, most)
    )
