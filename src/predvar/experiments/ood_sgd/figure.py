"""What removing a noise source does to SGD ensembles, beside its rivals."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import removal, style
from predvar.plots.typeset import typeset

__all__ = ["draw", "typeset"]


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    return removal.draw(table, labels, "Score: variance of the softmax; entropy is that of the plain ensemble's mean.")
