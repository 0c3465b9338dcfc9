"""Estimates with their intervals, side by side on the lines of a panel."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
import seaborn.objects as so
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from predvar.plots import detection, facets, series, style
from predvar.plots.facets import Layer
from predvar.plots.series import Looks

BASELINE_MARKS = "Upright strokes"
BASELINE_WIDTH = 1.1
BASELINE_LENGTHS = 0.94, 0.66
"""The first and the last baseline's stroke, as a share of a line. Each is shorter than those that it may cover,
and still reaches the line's outermost markers."""


def draw(
    figure: Figure,
    rows: pd.DataFrame,
    looks: Looks,
    bands: Sequence[str],
    panels: Sequence[str],
    lines: Mapping[str, str],
    share_x: bool | str,
    joined: bool = False,
) -> dict[tuple[str, str], Axes]:
    """Draw each row in its `band` and `panel`, on its `line`, and add the legend. `lines` gives their titles.

    A baseline is a stroke across its line, so an estimate that falls short of it lies plainly to its left. With
    `joined`, a curve runs through each series from line to line.
    """
    layers = _layers(rows, looks, joined)
    grid = facets.crossed(figure, layers, looks, bands, panels, (share_x, True), y=so.Nominal(order=list(lines)))
    for axes in grid.values():
        axes.set_yticks(range(len(lines)), map(style.plain, lines.values()))
        axes.tick_params(axis="y", length=0)
        for between in range(1, len(lines)):
            axes.axhline(between - 0.5, color="#DDDDDD", lw=0.4, zorder=0.5)
    style.legend(figure, [_handle(look, joined) for look in detection.in_use(looks, rows).values()])
    return grid


def _layers(rows: pd.DataFrame, looks: Looks, joined: bool) -> Iterator[Layer]:
    place, dodge = {"y": "line", "color": "series", "width": "spread"}, [so.Dodge(by=["color"])]
    for stroke, stroked in facets.by_stroke(rows.assign(spread=0.55 if joined else 0.8), looks):
        if stroke == series.REFERENCE:
            baselines = stroked.groupby("series")
            for (name, baseline), length in zip(baselines, np.linspace(*BASELINE_LENGTHS, len(baselines)), strict=True):
                dash = so.Dash({"gid": name}, color=looks[name].colour, linewidth=BASELINE_WIDTH, width=length)
                yield Layer(baseline, dash, {"x": "value", "y": "line"}, orient="y")
            continue
        bars = so.Range(linewidth=0.6 if joined else 0.8 * stroke.width)
        yield Layer(stroked, bars, place | {"xmin": "low", "xmax": "high"}, dodge, "y")
        yield Layer(stroked, facets.line(stroke, joined), place | {"x": "value", "marker": "series"}, dodge, "y")


def _handle(look: series.Series, joined: bool) -> Line2D:
    if look.stroke == series.REFERENCE:
        return Line2D([], [], label=look.label, color=look.colour, ls="", marker="|", ms=8, mew=BASELINE_WIDTH)
    return look.handle(joined=joined)
