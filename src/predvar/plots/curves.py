"""OOD metrics as curves: a block of panels for each family of ensembles, and in it a panel for each metric and set."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from predvar.plots import detection, facets, style
from predvar.plots.series import Looks
from predvar.plots.sweeps import Family

BASELINE_MARKS = "Dashed"
WIDER = 1.5
"""How much wider than the others the panel is that a figure singles out."""


class Panel(NamedTuple):
    metric: str
    set: str
    title: str

    @property
    def key(self) -> str:
        return f"{self.metric} {self.set}"


def draw(
    families: Sequence[Family],
    looks: Looks,
    labels: style.Labels,
    note: str,
    x_axis: Callable[[Axes, pd.DataFrame, int], None],
    lines: Sequence[Sequence[str]] = (("auroc",),),
    singled_out: str | None = None,
) -> Figure:
    """Draw each family's rows, which have the columns `x`, `series`, `metric` and `set`.

    Each of `lines` lists the metrics of one line of panels. `x_axis(axes, rows, most_labels)` labels a panel from its
    family's rows. The panels of one metric share their scale, and that of the metric `singled_out` is wider.
    """
    rows = pd.concat([family.rows for family in families])
    panels = [_panels(rows, metrics, labels) for metrics in lines]
    longest = max(map(len, panels))
    across = style.columns(longest, 0.95)
    blocks = [(family, line) for family in families for line in panels if line]
    breaks = math.ceil(longest / across)
    height = len(blocks) * (0.2 + breaks * (1.95 if len(blocks) * breaks <= 2 else 1.5))
    figure = style.canvas(height, note, min(style.WIDTH, 2.2 * longest + 1.6))
    titles = [family.title if line is blocks[0][1] else "" for family, line in blocks]
    by_metric: dict[str, list[Axes]] = {}
    for part, (family, line) in zip(facets.blocks(figure, titles), blocks, strict=True):
        placed = family.rows.assign(panel=family.rows["metric"] + " " + family.rows["set"])
        keys = [panel.key for panel in line]
        layers = facets.curves(placed[placed["panel"].isin(keys)], looks)
        grid = list(facets.wrapped(part, layers, looks, keys, min(across, len(line))).values())
        for index, (axes, panel) in enumerate(zip(grid, line, strict=True)):
            x_axis(axes, family.rows, 5 if breaks == 1 and panel.metric == singled_out else 3)
            axes.xaxis.labelpad = 1
            axes.set_title(style.plain(style.folded(panel.title, style.page_width() / across)), pad=3)
            if index % across == 0 or line[index - 1].metric != panel.metric:
                axes.set_ylabel(detection.metric(panel.metric).title, labelpad=2)
            else:
                axes.tick_params(which="both", labelleft=False)
            by_metric.setdefault(panel.metric, []).append(axes)
        _one_x_label(part, grid, style.page_width() / across)
        if breaks == 1 and singled_out and (layout := grid[0].get_gridspec()):
            layout.set_width_ratios([WIDER if panel.metric == singled_out else 1 for panel in line])
        if line[-1].metric == "auroc":
            detection.name_chance(grid[-1])
    for name, sharing in by_metric.items():
        _y_axis(name, sharing)
    style.legend(figure, [look.handle() for look in detection.in_use(looks, rows).values()])
    return figure


def _panels(rows: pd.DataFrame, metrics: Sequence[str], labels: style.Labels) -> list[Panel]:
    return [
        Panel(metric, key, title)
        for metric in metrics
        for key, title in detection.set_titles(labels, rows.loc[rows["metric"] == metric, "set"].unique()).items()
    ]


def _one_x_label(block: SubFigure, panels: Sequence[Axes], inches_each: float) -> None:
    """Replace the panels' labels by one under all of them, if a label is too long for its panel."""
    label = panels[0].get_xlabel()
    if len(style.wrapped(label, inches_each - 0.3)) > 1:
        block.supxlabel(label, size="medium")
        for axes in panels:
            axes.set_xlabel("")


def _y_axis(name: str, panels: list[Axes]) -> None:
    metric = detection.metric(name)
    for axes in panels if metric.logarithmic else ():
        axes.set_yscale("log")
    if name == "auroc":
        detection.chance(panels)
    elif name == "variance_ratio":
        detection.equal_variance(panels)
    elif metric.is_change:
        detection.no_change(panels)
    else:
        facets.common_range(panels, "y")
