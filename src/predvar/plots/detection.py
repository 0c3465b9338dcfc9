"""What the figures of OOD detection share: which models they show, their marks, and the axes of their metrics."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.analysis.claims import CHANCE, NEGLIGIBLE
from predvar.plots import style


def models(table: pd.DataFrame) -> list[str]:
    """The table's models, each twin before its trained ensemble, and then its rivals."""

    def place(model: str) -> tuple[int, bool]:
        groups = [*style.COLOURS, *style.BASELINES]
        return groups.index(model if model in style.BASELINES else style.noise(model)), not model.startswith("lin")

    return sorted(table["model"].unique(), key=place)


def result(table: pd.DataFrame, labels: style.Labels) -> pd.DataFrame:
    """The rows of the plain ensemble and of each removal, without twins or rivals, unless a user picked models."""
    if "model" in labels.asked:
        return table
    trained = table["model"].str.fullmatch(r"s?gd(_[ac])?")
    return table[trained if trained.any() else table["model"].str.fullmatch(r"lin(_[ac])?")]


def look(model: str, twins: bool = False) -> dict[str, Any]:
    """Its colour and marker. With `twins`, a linear model is hollow, since a trained one has the same."""
    usual = style.look(model)
    hollow = twins and model.startswith("lin")
    return usual | {"mfc": "white" if hollow else usual["color"], "ms": 5.5 if usual["marker"] == "*" else 3.6}


def has_twins(table: pd.DataFrame) -> bool:
    return bool(table["model"].str.startswith("lin").any() and table["model"].str.contains("gd").any())


def legend(figure: Figure, table: pd.DataFrame, ls: str = "-") -> None:
    twins = has_twins(table)
    style.legend(
        figure, [style.handle(style.title(model, twins), ls=ls, **look(model, twins)) for model in models(table)]
    )


def chance(axes: Axes, along: str = "y", reach: float = 1) -> None:
    """Make the axis `along` one of AUROC: it shows chance, and is shaded below.

    Call it once all panels that share the axis are drawn. The marks cover the share `reach` of the panel, from its top.
    """
    low, high = axes.get_xlim() if along == "x" else axes.get_ylim()
    low, high = max(min(low, CHANCE - 0.06), -0.02), min(max(high, CHANCE + 0.06), 1.02)
    line: dict[str, Any] = {"color": style.GREY, "lw": 0.7, "ls": "--", "zorder": 1, "gid": "chance"}
    shade: dict[str, Any] = {"color": "#F1F1F1", "lw": 0, "zorder": 0}
    if along == "x":
        axes.axvline(CHANCE, 1 - reach, **line)
        axes.axvspan(low, CHANCE, 1 - reach, **shade)
        axes.set_xlim(low, 1.02 if high > 0.9 else high)
    else:
        axes.axhline(CHANCE, **line)
        axes.axhspan(low, CHANCE, **shade)
        axes.set_ylim(low, high)


def name_chance(axes: Axes) -> None:
    """The word beside its line, to the right of a panel whose y axis is AUROC."""
    text: dict[str, Any] = {"size": "small", "color": "#555555", "rotation": 90, "va": "center"}
    axes.annotate("chance", (1, CHANCE), (2, 0), axes.get_yaxis_transform(), "offset points", **text)


def no_change(axes: Axes, along: str = "y") -> None:
    """Make the axis `along` one of paired differences: zero, in the band that counts as no difference."""
    line, span = (axes.axvline, axes.axvspan) if along == "x" else (axes.axhline, axes.axhspan)
    span(-NEGLIGIBLE, NEGLIGIBLE, color="#E2E2E2", lw=0, zorder=0)
    line(0, color=style.BLACK, lw=0.6, zorder=1)
