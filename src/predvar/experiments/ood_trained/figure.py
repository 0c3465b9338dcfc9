"""What removing a noise source does to ensembles trained by gradient descent, beside their twins and rivals."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import removal, style
from predvar.plots.typeset import typeset

__all__ = ["draw", "typeset"]


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    return removal.draw(
        table, labels, "Hollow: linear twins. Variance: its median, and the middle 50 % and 90 % of points."
    )
