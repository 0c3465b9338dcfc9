"""The figure of an experiment that removes noise sources: for each ensemble, the differences and then the levels."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from predvar.analysis.claims import NEGLIGIBLE
from predvar.plots import detection, style
from predvar.plots.forest import differences, forest

KEY = (
    f"First panel: paired differences in AUROC and accuracy from the plain ensemble; the band is ±{NEGLIGIBLE}. "
    "Bars: 95 % intervals, before any correction for many comparisons."
)


def draw(table: pd.DataFrame, labels: style.Labels, key: str) -> Figure:
    """`key` says what the scores are."""
    narrow, count = style.narrower_than(detection.SIDE_BY_SIDE), len(labels.ensembles)
    scores = "score_middle_90" in set(table["metric"])
    height = (5.4 if scores else 4.4) if narrow else (3.4 if scores else 2.6)
    figure = style.canvas(0.45 + height * count, style.notes(table, labels, f"{KEY} {key}"))
    parts = figure.subfigures(count, 1, squeeze=False)[:, 0]
    for part, (name, title) in zip(parts, labels.ensembles.items(), strict=True):
        own, panels = table[table["ensemble"] == name], _panels(part, narrow, scores)
        part.suptitle(style.plain(title), x=0.01, ha="left", weight="bold", size="medium")
        if differences(own).empty:
            panels["forest"].set_visible(False)
        else:
            forest(panels["forest"], own, labels)
        detection.metrics([panels[metric] for metric in detection.METRICS], own, labels)
        if scores:
            panels["scores"].set(yscale="log", ylabel="variance")
            variances = own[~own["model"].str.startswith("lin")]
            detection.dots(panels["scores"], variances, "score_middle_90", labels, line=0.6)
            detection.dots(panels["scores"], variances, "score_middle_50", labels, line=2.0)
    detection.legend(figure, table)
    return figure


def _panels(part: SubFigure, narrow: bool, scores: bool) -> dict[str, Axes]:
    last = "scores" if scores else "fpr95"
    if narrow:
        layout = [["forest"] * 2, ["auroc"] * 2, ["fpr95"] * 2, ["accuracy", "scores" if scores else "."]]
        return _mosaic(part, layout, [1, 2], [3, 2, 2, 2])
    if scores:
        layout = [["forest", "auroc", "auroc"], ["forest", "fpr95", "fpr95"], ["forest", "accuracy", last]]
        return _mosaic(part, layout, [3.2, 1, 3], [3, 2, 2])
    return _mosaic(part, [["forest", "auroc", "accuracy"], ["forest", last, "accuracy"]], [3.2, 3.2, 0.7], [1, 1])


def _mosaic(part: SubFigure, layout: list[Any], widths: list[float], heights: list[float]) -> dict[str, Axes]:
    return dict(part.subplot_mosaic(layout, width_ratios=widths, height_ratios=heights))
