"""The figure of `predvar decompose`: how each noise source is spread over each file's points."""

from itertools import cycle, islice

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from predvar.analysis.decomposition import MODELS, SOURCES
from predvar.plots import style

FILE_COLOURS = (style.BLUE, style.ORANGE, style.GREEN, style.VERMILION, style.PURPLE, style.SKY, style.GREY)


def draw(table: pd.DataFrame, line: str) -> Figure:
    files = list(dict.fromkeys(table["file"]))
    # A table of first-order terms has no models.
    models = MODELS if "lin" in table else SOURCES
    functional, kernel = (model for model in models if style.noise(model) in ("a", "c"))
    key = "Boxes: quartiles over points; whiskers: the 5th and 95th percentiles."
    figure = style.canvas(2.3 + 0.35 * max(len(files), 2), f"{line} {key}")
    boxes, scatter = figure.subplots(1, 2, width_ratios=[1.15, 1])
    # The variance at a training point is zero, which a logarithmic axis cannot show.
    shown = table[list(models)].clip(lower=max(table[models[0]].max(), 1e-30) * 1e-8)
    colours = list(islice(cycle(FILE_COLOURS), len(files)))
    for index, file in enumerate(files):
        own = shown[table["file"] == file]
        for shift, model in zip(np.linspace(-0.3, 0.3, len(models)), models, strict=True):
            low, first, median, third, high = own[model].quantile([0.05, 0.25, 0.5, 0.75, 0.95])
            look, y = style.look(model), index + shift
            boxes.hlines([y, y], [low, first], [high, third], look["color"], linewidths=[0.7, 3.5])
            label = f"{style.symbol(model)}: {style.NOISES[style.noise(model)]}" if index == 0 else None
            boxes.plot(median, y, ls="", mfc="white", ms=4.5, label=label, **look)
        # Matplotlib drops a label that starts with an underscore.
        name = " " + _short(file)
        scatter.scatter(own[functional], own[kernel], s=7, lw=0, alpha=0.7, color=colours[index], label=name)
    boxes.set_yticks(range(len(files)), map(_short, files))
    boxes.set(xscale="log", xlabel="predictive variance", ylim=(len(files) - 0.5, -0.5))
    boxes.grid(axis="x")
    prefix = "variance of " if models == MODELS else ""
    scatter.set(xscale="log", yscale="log")
    scatter.set(xlabel=prefix + style.symbol(functional), ylabel=prefix + style.symbol(kernel))
    for axis in (boxes.xaxis, scatter.xaxis, scatter.yaxis):
        _thin_labels(axis)
    scatter.legend(handletextpad=0, frameon=True, framealpha=0.9)
    figure.legend(*boxes.get_legend_handles_labels(), loc="outside upper center", ncols=4, handletextpad=0.1)
    return figure


def _thin_labels(axis: Axis) -> None:
    """On a short logarithmic axis, Matplotlib labels so many ticks that they overlap."""
    low, high = axis.get_view_interval()
    if high < 100 * low:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 3)) if high > 10 * low else ticker.MaxNLocator(3))
        axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(ticker.NullFormatter())


def _short(file: str) -> str:
    return style.plain(file if len(file) <= 28 else "\N{HORIZONTAL ELLIPSIS}" + file[-27:])
