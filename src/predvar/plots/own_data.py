"""The figure of `predvar decompose`: how each noise source is spread over each file's points."""

from collections.abc import Sequence
from itertools import cycle

import pandas as pd
import seaborn.objects as so
from matplotlib import ticker
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from predvar.plots import facets, series, style
from predvar.plots.facets import Layer

FILE_COLOURS = (style.BLUE, style.ORANGE, style.GREEN, style.VERMILION, style.PURPLE, style.SKY, style.GREY)
KEY = "Boxes: quartiles over points; whiskers: the 5th and 95th percentiles."


def draw(table: pd.DataFrame, models: Sequence[str], line: str) -> Figure:
    """`models` are the columns of variances: the four linear models, or the first-order terms."""
    known = series.by_source(series.LINEAR) | series.TERMS
    looks, files = {model: known[model] for model in models}, list(table["file"].unique())
    # The variance at a training point is zero, which a logarithmic axis cannot show.
    least = max(table[models[0]].max(), 1e-30) * 1e-8
    variances = table[list(models)].clip(lower=least).assign(file=table["file"], panel="all")
    figure = style.canvas(2.1 + 0.35 * max(len(files), 2), f"{line} {KEY}")
    left, right = figure.subfigures(1, 2, width_ratios=[1.3, 1], squeeze=False).flat
    _boxes(left, variances, looks, files)
    _scatter(right, variances, looks, files)
    style.legend(figure, [look._replace(stroke=series.HOLLOW).handle(joined=False) for look in looks.values()])
    return figure


def _boxes(target: facets.Target, variances: pd.DataFrame, looks: series.Looks, files: list[str]) -> None:
    rows = variances.melt(["file", "panel"], var_name="series")
    place, dodge = {"x": "value", "y": "file", "color": "series"}, so.Dodge(by=["color"])
    layers = [
        Layer(rows, so.Range(linewidth=0.7), place, [so.Perc([5, 95]), dodge], "y"),
        Layer(rows, so.Range({"capstyle": "butt"}, linewidth=3.5), place, [so.Perc([25, 75]), dodge], "y"),
        Layer(
            rows, facets.line(series.HOLLOW, joined=False), place | {"marker": "series"}, [so.Agg("median"), dodge], "y"
        ),
    ]
    (axes,) = facets.wrapped(target, layers, looks, ["all"], 1, y=so.Nominal(order=files)).values()
    axes.set_yticks(range(len(files)), map(_short, files))
    axes.set(xscale="log", xlabel="predictive variance")
    axes.grid(axis="x")
    _thin_labels(axes.xaxis)


def _scatter(target: facets.Target, variances: pd.DataFrame, looks: series.Looks, files: list[str]) -> None:
    """Each point's kernel noise against its functional noise."""
    functional, kernel = (
        next(model for model, look in looks.items() if look.words == series.SOURCES[name]) for name in ("a", "c")
    )
    by_file = {file: series.Series(file, colour) for file, colour in zip(files, cycle(FILE_COLOURS), strict=False)}
    dots = so.Dot(pointsize=2.7, alpha=0.7, stroke=0)
    layer = Layer(variances.assign(series=variances["file"]), dots, {"x": functional, "y": kernel, "color": "series"})
    (axes,) = facets.wrapped(target, [layer], by_file, ["all"], 1).values()
    axes.set(xscale="log", yscale="log", xlabel=looks[functional].label, ylabel=looks[kernel].label)
    for axis in (axes.xaxis, axes.yaxis):
        _thin_labels(axis)
    # Matplotlib drops a label that starts with an underscore.
    handles = [look.handle(" " + _short(file), joined=False) for file, look in by_file.items()]
    axes.legend(handles=handles, handletextpad=0, frameon=True, framealpha=0.9)


def _thin_labels(axis: Axis) -> None:
    """On a short logarithmic axis, Matplotlib labels so many ticks that they overlap."""
    low, high = axis.get_view_interval()
    if high < 100 * low:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 3)) if high > 10 * low else ticker.MaxNLocator(3))
        axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(ticker.NullFormatter())


def _short(file: str) -> str:
    return style.plain(file if len(file) <= 28 else "\N{HORIZONTAL ELLIPSIS}" + file[-27:])
