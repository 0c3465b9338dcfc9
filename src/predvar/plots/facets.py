"""Grids of panels and their marks, drawn by seaborn.

A layer's rows say where they go in the columns `panel` and, in a grid of several rows, `band`. The column `series`
picks the colour and marker. Estimates come with their intervals, as `value`, `low` and `high`.
"""

import itertools
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import matplotlib as mpl
import pandas as pd
import seaborn.objects as so
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from predvar.plots import style
from predvar.plots.series import Looks, Stroke

Target = Figure | SubFigure
CURVE = {"x": "x", "y": "value", "color": "series"}
INTERVAL = {"x": "x", "ymin": "low", "ymax": "high", "color": "series"}


class Layer(NamedTuple):
    """The arguments of one call of seaborn's `Plot.add`."""

    rows: pd.DataFrame
    mark: so.Mark
    variables: dict[str, str]
    transforms: Sequence[Any] = ()
    orient: str = "x"


def wrapped(
    target: Target, layers: Iterable[Layer], looks: Looks, panels: Sequence[str], across: int, **scales: so.Scale
) -> dict[str, Axes]:
    """Draw the layers in a line of panels that breaks after every `across`. The panels share no axis."""
    plot = _plot(layers, looks, {"col": "panel"}).facet("panel", order=list(panels), wrap=across)
    return dict(zip(panels, _drawn(plot.scale(**scales).share(x=False, y=False), target), strict=True))


def crossed(
    target: Target,
    layers: Iterable[Layer],
    looks: Looks,
    bands: Sequence[str],
    panels: Sequence[str],
    share: tuple[bool | str, bool | str],
    **scales: so.Scale,
) -> dict[tuple[str, str], Axes]:
    """Draw the layers in a row of panels for each band. `share` is Matplotlib's `sharex` and `sharey`."""
    plot = _plot(layers, looks, {"col": "panel", "row": "band"})
    plot = plot.facet("panel", "band", order={"col": list(panels), "row": list(bands)}).share(x=share[0], y=share[1])
    return dict(zip(itertools.product(bands, panels), _drawn(plot.scale(**scales), target), strict=True))


def _plot(layers: Iterable[Layer], looks: Looks, facets: dict[str, str]) -> so.Plot:
    plot, coloured = so.Plot(pd.DataFrame(columns=list(facets.values()), dtype=str)), set[str]()
    for rows, mark, variables, transforms, orient in (layer for layer in layers if not layer.rows.empty):
        options: dict[str, Any] = {"orient": orient, "legend": False, "data": rows.reset_index(drop=True)}
        plot = plot.add(mark, *transforms, **options, **variables, **facets)
        coloured |= set(rows["series"]) if "color" in variables else set()
    order = [name for name in looks if name in coloured]
    return plot.scale(
        color=so.Nominal({name: looks[name].colour for name in order}, order),
        marker=so.Nominal({name: looks[name].marker for name in order}, order),
    )


def _drawn(plot: so.Plot, target: Target) -> list[Axes]:
    """The panels of a plot, in the figure's own style and without seaborn's titles and axis labels."""
    theme = {key: mpl.rcParams[key] for key in so.Plot.config.theme}
    with warnings.catch_warnings():
        # seaborn 0.13 passes `copy=False` to pandas 3, which has no more use for it.
        warnings.filterwarnings("ignore", "The copy keyword is deprecated")
        plot.theme(theme).label(x="", y="", title="").on(target).plot()
    for axes in target.axes:
        for text in (axes.title, axes.xaxis.label, axes.yaxis.label):
            text.set(text="", visible=True)
    return list(target.axes)


def blocks(figure: Figure, titles: Sequence[str]) -> list[SubFigure]:
    """Split the figure from top to bottom into blocks of equal height, each under its title."""
    parts = list(figure.subfigures(len(titles), 1, squeeze=False).flat)
    for part, title in zip(parts, titles, strict=True):
        if title:
            lines = style.folded(title, style.FILLED * figure.get_figwidth())
            part.suptitle(style.plain(lines), x=0.008, ha="left", weight="bold", size="medium")
    return parts


def common_range(panels: Collection[Axes], axis: str) -> tuple[float, float]:
    """Give the panels one range on the axis `x` or `y`, which covers what each of them shows."""
    ends = [end for axes in panels if axes.has_data() for end in getattr(axes, f"get_{axis}lim")()]
    for axes in panels:
        axes.set(**{f"{axis}lim": (min(ends), max(ends))})
    return min(ends), max(ends)


def line(stroke: Stroke, joined: bool = True) -> so.Line:
    """Markers, with or without a line through them. Fainter strokes lie under the full ones."""
    return so.Line(
        {"zorder": 2 + stroke.width},
        linewidth=stroke.width * joined,
        linestyle=stroke.dashes if joined else "-",
        pointsize=stroke.size,
        **({"fillcolor": "white"} if stroke.hollow else {}),
    )


def by_stroke(rows: pd.DataFrame, looks: Looks) -> Iterator[tuple[Stroke, pd.DataFrame]]:
    for stroke in dict.fromkeys(look.stroke for look in looks.values()):
        yield stroke, rows[rows["series"].isin([name for name, look in looks.items() if look.stroke == stroke])]


def curves(rows: pd.DataFrame, looks: Looks) -> Iterator[Layer]:
    """Each series' `value` against `x`, in a band from `low` to `high`. A lone point has a bar instead."""
    for stroke, stroked in by_stroke(rows, looks):
        if stroke.band:
            lone = stroked.groupby(["panel", "series"])["x"].transform("size") == 1
            yield Layer(stroked[~lone], so.Band(alpha=stroke.band), INTERVAL)
            yield Layer(stroked[lone], so.Range(linewidth=0.7), INTERVAL)
        yield Layer(stroked, line(stroke), CURVE | {"marker": "series"})


def points(rows: pd.DataFrame, stroke: Stroke) -> Iterator[Layer]:
    """Each series' `value` against `x`, with a bar from `low` to `high`. Points that are not `resolved` are hollow."""
    yield Layer(rows, so.Range(linewidth=0.8), INTERVAL)
    for hollow, chosen in rows.groupby(~rows["resolved"]):
        yield Layer(chosen, line(stroke._replace(hollow=bool(hollow)), joined=False), CURVE | {"marker": "series"})
