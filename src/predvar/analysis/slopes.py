"""Power laws in the width."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from predvar.analysis.estimates import Estimate, combined
from predvar.analysis.orders import FITTED_WIDTHS


class Slope(NamedTuple):
    """It is not `trusted` if a value is unresolved from zero or changes sign, since its error then bounds nothing."""

    estimate: Estimate
    trusted: bool

    @property
    def evidence(self) -> Estimate:
        """What a claim may be judged by."""
        return self.estimate if self.trusted else self.estimate._replace(se=math.inf)

    def columns(self) -> dict[str, float | bool]:
        return {"slope": self.estimate.value, "slope_se": self.estimate.se, "slope_resolved": self.trusted}


def slope(widths: Sequence[int], values: Sequence[Estimate]) -> Slope:
    """The least-squares slope of log |value| against log width, over the three largest widths.

    Widths ascend, and their ensembles are independent.
    """
    widths, values = widths[-FITTED_WIDTHS:], values[-FITTED_WIDTHS:]
    x = np.log(widths) - np.log(widths).mean()
    weights = x / (x @ x)
    y, se, dof = np.array(values).T
    size = np.maximum(np.abs(y), 1e-60)
    fitted = combined(float(weights @ np.log(size)), list((weights * se / size) ** 2), list(dof))
    return Slope(fitted, all(value.resolved for value in values) and len(set(np.sign(y))) == 1)
