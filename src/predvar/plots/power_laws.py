"""A quantity against width on logarithmic axes, with its fitted slope."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from predvar.analysis.slopes import FITTED_WIDTHS
from predvar.plots import style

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


def series(axes: Axes, rows: pd.DataFrame, look: dict[str, Any], name: str, separator: str = ": slope ") -> None:
    """Magnitudes with error bars, hollow where they are within two standard errors of zero."""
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
        slope = rf"${first['slope']:+.2f} \pm {first['slope_se']:.2f}$"
    axes.plot([], [], label=name + separator + slope, **look)
    axes.set_yscale("log")
    style.width_axis(axes, rows["width"].tolist())
