"""Quantities against width on logarithmic axes, with their fitted slopes."""

from collections.abc import Callable, Iterator

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn.objects as so
from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from predvar.analysis.slopes import FITTED_WIDTHS
from predvar.plots import facets, series, style, sweeps
from predvar.plots.facets import Layer
from predvar.plots.series import Looks

KEY = "Bars: two standard errors. Solid lines: fits over the three largest widths, slopes with one standard error."
HOLLOW = "Hollow: within two standard errors of zero."


def layers(rows: pd.DataFrame, looks: Looks, labels: style.Labels) -> Iterator[Layer]:
    """Magnitudes against width, with their fits. In a sweep: those at the largest width, against the swept number.

    The rows have the columns `panel`, `series`, `width`, `value` and `se`, and those of a slope.
    """
    sizes = sweeps.two_errors(rows.assign(value=rows["value"].abs()))
    resolved = sizes["low"] > 0
    # An interval that would reach zero stops a decade below its point.
    sizes = sizes.assign(resolved=resolved, low=sizes["low"].where(resolved, sizes["value"] / 10))
    if labels.axis:
        yield from facets.curves(sweeps.at_most(sizes, "width"), looks)
        return
    yield from facets.points(sizes.assign(x=sizes["width"]), series.FULL)
    fitted = _fitted(rows[rows["slope_resolved"]])
    yield Layer(_through_fit(fitted, fitted["slope"]), so.Line(), facets.CURVE)


def predicted(rows: pd.DataFrame, slope: pd.Series | float) -> Layer:
    """A dotted line of the predicted slope for each series, through the centre of its fitted points."""
    return Layer(_through_fit(rows, slope), so.Line(linestyle=":", linewidth=0.8), facets.CURVE)


def _fitted(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.groupby(["panel", "series"]).tail(FITTED_WIDTHS)


def _through_fit(rows: pd.DataFrame, slope: pd.Series | float) -> pd.DataFrame:
    logs = rows.assign(log_width=np.log(rows["width"]), log_size=np.log(rows["value"].abs().clip(lower=1e-60)))
    centres = _fitted(logs).groupby(["panel", "series"])[["log_width", "log_size"]].mean()
    centre = rows[["panel", "series"]].join(centres, on=["panel", "series"])
    heights = centre["log_size"] + slope * (logs["log_width"] - centre["log_width"])
    return rows.assign(x=rows["width"], value=np.exp(heights))


def log_axes(axes: Axes, rows: pd.DataFrame, labels: style.Labels, most_labels: int = 4) -> None:
    """Give a panel of `layers` its scales and ticks."""
    axes.set_yscale("log")
    axes.grid(axis="y")
    if labels.axis:
        sweeps.axis(axes, labels)
    else:
        style.width_axis(axes, rows["width"].tolist(), most_labels)


def sweep_key(table: pd.DataFrame) -> str:
    widths = " or ".join(map(str, sweeps.at_most(table, "width")["width"].unique()))
    return f"Magnitudes at h = {widths}. Bands: two standard errors."


def slopes(
    axes: Axes,
    rows: pd.DataFrame,
    looks: Looks,
    beside: bool,
    entry: Callable[[str, str], str] = lambda symbol, slope: slope,
    title: str | None = "slope",
) -> None:
    """List the slopes of one panel's rows to its right, or under it. `entry(symbol, slope)` words each."""
    handles = []
    for name, fit in rows.groupby("series", sort=False):
        first, look = fit.iloc[0], looks[name]
        slope = f"{first['slope']:+.2f} ± {first['slope_se']:.2f}".replace("-", "\N{MINUS SIGN}")
        handles.append(
            look.handle(entry(_signed(look.symbol, fit), slope if first["slope_resolved"] else "unresolved"))
        )
    spacing = {"handlelength": 0.8, "handletextpad": 0.5, "labelspacing": 0.25, "borderpad": 0, "title": title}
    if beside:
        axes.legend(handles=handles, loc="center left", bbox_to_anchor=(1, 0.5), **spacing)
    else:
        drop = -3.3 * mpl.rcParams["font.size"]
        under = offset_copy(axes.transAxes, axes.get_figure(root=True), y=drop, units="points")
        axes.legend(handles=handles, loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=under, **spacing)


def _signed(symbol: str, rows: pd.DataFrame) -> str:
    """What a logarithmic axis shows of a quantity: the quantity, its negative or its magnitude."""
    negative = rows["value"] < 0
    if negative.all():
        return f"$-${symbol}"
    return f"$|${symbol}$|$" if negative.any() else symbol
