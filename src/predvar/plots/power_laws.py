"""A quantity against width on logarithmic axes, with its fitted slope."""

from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from predvar.analysis.slopes import FITTED_WIDTHS
from predvar.plots import style, sweeps

KEY = "Bars: two standard errors. Solid lines: fits over the three largest widths, slopes with one standard error."
HOLLOW = "Hollow: within two standard errors of zero."


def signed(symbol: str, rows: pd.DataFrame) -> str:
    """What a logarithmic axis shows of a quantity: itself, its negative or its magnitude."""
    negative = rows["value"] < 0
    if negative.all():
        return f"$-${symbol}"
    return f"$|${symbol}$|$" if negative.any() else symbol


def through(axes: Axes, rows: pd.DataFrame, slope: float, **look: Any) -> None:
    """A line of the given slope through the centre of the fitted points."""
    fitted = rows.tail(FITTED_WIDTHS)
    x, y = np.log(fitted["width"]).mean(), np.log(fitted["value"].abs().clip(lower=1e-60)).mean()
    widths = (fitted if look.get("ls", "-") == "-" else rows)["width"].to_numpy()
    axes.plot(widths, np.exp(y + slope * (np.log(widths) - x)), **look)


def series(axes: Axes, rows: pd.DataFrame, look: dict[str, Any], name: str = "") -> None:
    """Magnitudes with error bars, hollow where they are within two standard errors of zero.

    Its entry in the legend is `name` and then the slope.
    """
    size, first = rows["value"].abs(), rows.iloc[0]
    resolved = size > 2 * rows["se"]
    for chosen, face in ((resolved, look["color"]), (~resolved, "white")):
        # A bar that would reach zero stops a decade below its point.
        below = np.where(resolved, 2 * rows["se"], 0.9 * size)[chosen]
        axes.errorbar(
            rows["width"][chosen], size[chosen], [below, 2 * rows["se"][chosen]], ls="", lw=0.8, mfc=face, **look
        )
    slope = "unresolved"
    if first["slope_resolved"]:
        through(axes, rows, first["slope"], color=look["color"])
        slope = f"{first['slope']:+.2f} ± {first['slope_se']:.2f}".replace("-", "\N{MINUS SIGN}")
    axes.plot([], [], label=name + slope, **look)
    axes.set_yscale("log")
    style.width_axis(axes, rows["width"].tolist(), most_labels=4)


def swept(axes: Axes, rows: pd.DataFrame, look: dict[str, Any], labels: style.Labels) -> None:
    """The magnitude at the largest width, against a swept number. A band that would reach zero stops a decade below."""
    widest = sweeps.at_most(rows, "width")
    sizes = sweeps.two_errors(widest.assign(value=widest["value"].abs()))
    sweeps.curve(axes, sizes.assign(low=sizes["low"].where(sizes["low"] > 0, sizes["value"] / 10)), **look)
    axes.set_yscale("log")
    sweeps.axis(axes, labels)


def sweep_key(table: pd.DataFrame) -> str:
    widths = " or ".join(map(str, sweeps.at_most(table, "width")["width"].unique()))
    return f"Magnitudes at h = {widths}. Bands: two standard errors."


def slopes(axes: Axes, beside: bool, title: str | None = "slope") -> None:
    """The legend of what `series` drew, to the right of the panel or under it."""
    spacing = {"handlelength": 0.8, "handletextpad": 0.5, "labelspacing": 0.25, "borderpad": 0, "title": title}
    if beside:
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), **spacing)
    else:
        under = offset_copy(
            axes.transAxes, axes.get_figure(root=True), y=-3.3 * mpl.rcParams["font.size"], units="points"
        )
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=under, **spacing)
