"""Matplotlib's constrained layout, with positions that repeat to the bit."""

import numpy as np
from matplotlib.figure import Figure, SubFigure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

STEPS = 2**24
"""Across a figure, so that a step is far too small to see, and far larger than the solver's rounding."""


class RepeatableLayout(ConstrainedLayoutEngine):
    """The layout's solver rounds differently from call to call, which can change a digit of a PDF."""

    def execute(self, fig: Figure) -> None:
        super().execute(fig)
        _snap_parts(fig)
        for axes in fig.axes:
            in_layout = axes.get_in_layout()
            axes.set_position(Bbox(_snapped(axes.get_position(original=True).get_points())))
            axes.set_in_layout(in_layout)


def _snap_parts(figure: Figure | SubFigure) -> None:
    for text in figure.texts:
        text.set_position(tuple(_snapped(text.get_position())))
    for part in figure.subfigs:
        part.bbox_relative.set_points(_snapped(part.bbox_relative.get_points()))
        _snap_parts(part)


def _snapped(places: ArrayLike) -> np.ndarray:
    return np.round(np.asarray(places) * STEPS) / STEPS
