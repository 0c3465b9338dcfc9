"""A forest plot of paired differences from the plain ensemble: a line per OOD set, and one for the accuracy."""

import pandas as pd
from matplotlib.axes import Axes

from predvar.analysis.claims import NEGLIGIBLE
from predvar.plots import detection, style


def differences(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["metric"].isin(["auroc_difference", "accuracy_difference"])]


def forest(axes: Axes, table: pd.DataFrame, labels: style.Labels) -> None:
    """For one ensemble. The band holds the differences that count as none."""
    rows = differences(table)
    names = {key: style.plain(title) for key, title in labels.sets.items() if key != "test"} | {"test": "accuracy"}
    sets, shown = [key for key in names if key in set(rows["set"])], detection.models(rows)
    for index, model in enumerate(shown):
        own = rows[rows["model"] == model].set_index("set").loc[sets]
        heights = [line + 0.66 * ((index + 0.5) / len(shown) - 0.5) for line in range(len(sets))]
        errors = [own["value"] - own["low"], own["high"] - own["value"]]
        axes.errorbar(own["value"], heights, xerr=errors, elinewidth=1.0, **detection.look(model))
    axes.axvspan(-NEGLIGIBLE, NEGLIGIBLE, color=style.GREY, alpha=0.2, lw=0)
    axes.axvline(0, color=style.BLACK, lw=0.6)
    if "test" in sets:
        axes.axhline(len(sets) - 1.5, color=style.GREY, lw=0.5)
    axes.set_yticks(range(len(sets)), [names[key] for key in sets])
    axes.set_ylim(len(sets) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=5)
    axes.set_xlabel("\N{LEFTWARDS ARROW} worse    change from plain    better \N{RIGHTWARDS ARROW}")
