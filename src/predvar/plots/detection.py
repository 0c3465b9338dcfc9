"""Panels that compare small trained ensembles as OOD detectors."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from predvar.plots import style

METRICS = {"accuracy": "accuracy", "auroc": "AUROC", "fpr95": "FPR at\n95 % TPR"}
SIDE_BY_SIDE = 6.5
"""The inches that the three metrics need in one row."""


def models(table: pd.DataFrame) -> list[str]:
    """The table's models, each twin before its trained ensemble, and then its rivals."""

    def place(model: str) -> tuple[int, bool]:
        groups = [*style.COLOURS, *style.BASELINES]
        return groups.index(model if model in style.BASELINES else style.noise(model)), not model.startswith("lin")

    return sorted(table["model"].unique(), key=place)


def look(model: str) -> dict[str, Any]:
    """A marker with no line, and hollow for a linear twin."""
    usual = style.look(model)
    return usual | {
        "ls": "",
        "mfc": "white" if model.startswith("lin") else usual["color"],
        "ms": 5 if model == "entropy" else 3.6,
    }


def dots(axes: Axes, table: pd.DataFrame, metric: str, labels: style.Labels, line: float = 0.8) -> None:
    """A value with its range for each model, grouped by set."""
    rows = table[table["metric"] == metric]
    sets, shown = [key for key in labels.sets if key in set(rows["set"])], models(rows)
    for shift, model in zip((np.arange(len(shown)) + 0.5) / len(shown) - 0.5, shown, strict=True):
        own = rows[rows["model"] == model].set_index("set").loc[sets]
        errors = [own["value"] - own["low"], own["high"] - own["value"]]
        axes.errorbar(np.arange(len(sets)) + 0.75 * shift, own["value"], errors, elinewidth=line, **look(model))
    names = [style.plain(labels.sets[key]).replace(" ", "\n", 1).replace("n-M", "n-\nM") for key in sets]
    inches_each = axes.get_position().width * style.page_width() / max(len(sets), 1)
    crowded = len(sets) > 1 and inches_each < 0.4
    axes.set_xticks(range(len(sets)), names, rotation=90 if crowded else 0)
    axes.set_xticks(np.arange(len(sets) - 1) + 0.5, minor=True)
    axes.tick_params(axis="x", which="both", length=0)
    axes.grid(True, axis="x", which="minor")
    axes.grid(True, axis="y")
    axes.set_xlim(-0.5, max(len(sets), 1) - 0.5)


def metrics(row: list[Axes], table: pd.DataFrame, labels: style.Labels) -> None:
    """Accuracy, AUROC and FPR, a panel each. Regression targets have no accuracy."""
    for axes, (metric, name) in zip(row, METRICS.items(), strict=True):
        dots(axes, table, metric, labels)
        axes.set_ylabel(name)
        axes.set_visible(metric in set(table["metric"]))
        low, high = axes.get_ylim()
        if metric == "auroc" and low < 0.5 < high:
            axes.axhline(0.5, color=style.GREY, lw=0.7, ls="--")


def _name(model: str) -> str:
    """A trained ensemble is named after the noise that it keeps."""
    if model.startswith(("gd", "sgd")) and style.noise(model) in style.NOISES:
        return f"{style.symbol(model)}: {style.NOISES[style.noise(model)]}"
    return style.symbol(model)


def legend(figure: Figure, table: pd.DataFrame) -> None:
    handles = [Line2D([], [], label=_name(model), **look(model)) for model in models(table)]
    lines = max(2, math.ceil(len(handles) / int(style.page_width() / 1.4)))
    across = math.ceil(len(handles) / lines)
    figure.legend(handles=handles, loc="outside upper center", ncols=across, handletextpad=0.1, columnspacing=1.2)
