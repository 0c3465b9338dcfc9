"""What the figures of OOD detection share: which models they show, and the axes of their metrics."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MultipleLocator, NullFormatter

from predvar.analysis.claims import CHANCE, NEGLIGIBLE
from predvar.plots import facets, series, style
from predvar.plots.series import Looks


class Metric(NamedTuple):
    """The axis of a metric. A change is a paired difference, and `set` is the only set that the metric has."""

    title: str
    is_change: bool = False
    logarithmic: bool = False
    set: str | None = None


METRICS = {
    "auroc": Metric("AUROC"),
    "accuracy": Metric("accuracy", set="test"),
    "auroc_difference": Metric("change in AUROC", is_change=True),
    "accuracy_difference": Metric("change in accuracy", is_change=True, set="test"),
    "auroc_over_control": Metric("AUROC minus the control's", is_change=True),
    "variance_ratio": Metric("variance ratio", logarithmic=True, set="test"),
    "fpr95": Metric("FPR at 95 % TPR"),
    "score_middle_50": Metric("variance, middle 50 %", logarithmic=True),
    "score_middle_90": Metric("variance, middle 90 %", logarithmic=True),
    "training_loss": Metric("training loss", logarithmic=True, set="train"),
}
LEVELS, CHANGES = ("auroc", "accuracy"), ("auroc_difference", "accuracy_difference")
PICKING_MODELS = {"model", "trainer", "construction"}
"""The columns by which a user picks models."""


def metric(name: str) -> Metric:
    return METRICS.get(name, Metric(name.replace("_", " ")))


def shown(models: Looks, labels: style.Labels) -> dict[str, series.Series]:
    """The series that a figure draws: all that a user picked, or else the usual ones, with the baselines faint."""
    if PICKING_MODELS & set(labels.asked):
        return dict(models)
    return {
        name: look._replace(stroke=series.REFERENCE) if look.is_baseline else look
        for name, look in models.items()
        if look.drawn
    }


def rows_of(table: pd.DataFrame, looks: Looks) -> pd.DataFrame:
    """The rows of these models, with each model as a series."""
    return table[table["model"].isin(list(looks))].assign(series=table["model"])


def in_use(looks: Looks, rows: pd.DataFrame) -> dict[str, series.Series]:
    return {name: look for name, look in looks.items() if name in set(rows["series"])}


def set_titles(labels: style.Labels, sets: Iterable[str]) -> dict[str, str]:
    """The titles of these sets: first the OOD sets, then the in-distribution set and the training set."""
    titles = {key: title for key, title in labels.sets.items() if key != "test"}
    titles |= {"test": labels.sets["test"], "train": "training set"}
    return {key: title for key, title in titles.items() if key in set(sets)}


def key(looks: Looks, baseline_marks: str) -> str:
    """The note's sentences on the control and on the baselines, if the figure has them."""
    strokes, sentences = {look.stroke for look in looks.values()}, []
    if series.CONTROL in strokes:
        sentences.append(" The control has frozen copies, as a removal has, but keeps both noises.")
    if series.REFERENCE in strokes:
        sentences.append(f" {baseline_marks}: baseline scores, whose intervals are in the figure's CSV file.")
    return "".join(sentences)


def chance(panels: Collection[Axes], along: str = "y", reach: float = 1) -> None:
    """Give the panels one axis of AUROC, which shows chance and is shaded below it.

    On an x axis, the line and the shade cover the share `reach` of each panel, from its top.
    """
    low, high = facets.common_range(panels, along)
    low, high = max(min(low, CHANCE - 0.06), -0.02), 1.02 if high > 0.95 else max(high, CHANCE + 0.06)
    line: dict[str, Any] = {"color": style.GREY, "lw": 0.7, "ls": ":", "zorder": 1, "gid": "chance"}
    shade: dict[str, Any] = {"color": style.SHADE, "lw": 0, "zorder": 0}
    for axes in panels:
        if along == "x":
            axes.axvline(CHANCE, 1 - reach, **line)
            axes.axvspan(low, CHANCE, 1 - reach, **shade)
        else:
            axes.axhline(CHANCE, **line)
            axes.axhspan(low, CHANCE, **shade)
            axes.yaxis.set_major_locator(MultipleLocator(0.1 if high - low < 0.7 else 0.25))
        axes.set(**{f"{along}lim": (low, high)})


def name_chance(axes: Axes) -> None:
    """Write "chance" beside its line, to the right of a panel whose y axis is AUROC."""
    text: dict[str, Any] = {"size": "small", "color": style.FAINT_TEXT, "rotation": 90, "va": "center"}
    axes.annotate("chance", (1, CHANCE), (2, 0), axes.get_yaxis_transform(), "offset points", **text)


def no_change(panels: Collection[Axes], along: str = "y") -> None:
    """Give the panels one axis of paired differences: zero, in the band that counts as no difference."""
    for axes in panels:
        line, span = (axes.axvline, axes.axvspan) if along == "x" else (axes.axhline, axes.axhspan)
        span(-NEGLIGIBLE, NEGLIGIBLE, color="#E2E2E2", lw=0, zorder=0)
        line(0, color=style.BLACK, lw=0.6, zorder=1)
    facets.common_range(panels, along)


def equal_variance(panels: Collection[Axes]) -> None:
    """Mark the ratio 1 on a logarithmic y axis of variance ratios, and say what each side of it means."""
    low, high = facets.common_range(panels, "y")
    room = max(high, 2) / min(low, 0.5)
    low, high = min(low, room**-0.15, 0.5), max(high, 2) * room**0.1
    for axes in panels:
        axes.axhline(1, color=style.BLACK, lw=0.8, zorder=1, gid="equal variance")
        axes.axhspan(1, high, color=style.VERMILION, alpha=0.07, lw=0, zorder=0)
        axes.set_ylim(low, high)
        axes.yaxis.set(
            major_locator=LogLocator(subs=(1, 2, 5) if room < 300 else (1,)), minor_formatter=NullFormatter()
        )
        axes.yaxis.set_major_formatter("{x:g}")
        text: dict[str, Any] = {"transform": axes.transAxes, "color": style.FAINT_TEXT, "size": "small"}
        axes.text(0.04, 0.98, "\N{UPWARDS ARROW} adds noise", va="top", **text)
        axes.text(0.96, 0.02, "\N{DOWNWARDS ARROW} removes noise", ha="right", va="bottom", **text)
