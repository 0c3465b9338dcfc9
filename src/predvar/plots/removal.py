"""The figure of an experiment that removes noise sources: for each ensemble, the differences and then the levels."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from predvar.analysis.claims import NEGLIGIBLE
from predvar.plots import detection, style
from predvar.plots.forest import differences, forest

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
