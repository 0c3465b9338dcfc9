"""The figure of an experiment that removes noise sources: for each ensemble, the differences and then the levels."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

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


FOREST_KEY = (
    f"First panel: paired differences in AUROC and accuracy from the plain ensemble; the band is ±{NEGLIGIBLE}."
)
BARS_KEY = "Bars: 95 % intervals, before any correction for many comparisons."


def draw(table: pd.DataFrame, labels: style.Labels, key: str) -> Figure:
    """`key` says what the scores are."""
    narrow, count = style.narrower_than(detection.SIDE_BY_SIDE), len(labels.ensembles)
    scores, compared = "score_middle_90" in set(table["metric"]), not differences(table).empty
    keys = [FOREST_KEY, BARS_KEY, key] if compared else [BARS_KEY, key]
    height = (5.4 if scores else 4.4) if narrow else (3.3 if scores else 2.5)
    figure = style.canvas(0.5 + height * count, style.notes(table, labels, " ".join(keys)))
    parts = figure.subfigures(count, 1, squeeze=False)[:, 0]
    for part, (name, title) in zip(parts, labels.ensembles.items(), strict=True):
        own, panels = table[table["ensemble"] == name], _panels(part, narrow, scores, compared)
        part.suptitle(style.plain(title), x=0.01, ha="left", weight="bold", size="medium")
        if compared:
            forest(panels["forest"], own, labels)
        detection.metrics([panels[metric] for metric in detection.METRICS], own, labels)
        if scores:
            panels["scores"].set(yscale="log", ylabel="variance")
            variances = own[~own["model"].str.startswith("lin")]
            detection.dots(panels["scores"], variances, "score_middle_90", labels, line=0.6)
            detection.dots(panels["scores"], variances, "score_middle_50", labels, line=2.0)
    detection.legend(figure, table)
    return figure


def _panels(part: SubFigure, narrow: bool, scores: bool, compared: bool) -> dict[str, Axes]:
    """The forest plot stands to the left of the levels, or above them on a narrow page."""
    layout: list[Any] = [["auroc", "accuracy"], ["fpr95", "accuracy"]]
    widths, heights = [3.4, 0.7], [1.0, 1.0]
    if scores:
        layout = [["auroc", "auroc"], ["fpr95", "fpr95"], ["scores", "accuracy"]]
        heights = [1.3, 1.0, 1.0]
    if compared and narrow:
        layout, heights = [["forest", "forest"], *layout], [1.7, *heights]
    elif compared:
        layout, widths = [["forest", *row] for row in layout], [2.8, *widths]
    return dict(part.subplot_mosaic(layout, width_ratios=widths, height_ratios=heights))
