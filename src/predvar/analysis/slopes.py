"""Power laws in the width."""

from collections.abc import Sequence

import numpy as np

from predvar.analysis.claims import FITTED_WIDTHS
from predvar.analysis.estimates import Estimate, combined


def slope(widths: Sequence[int], values: Sequence[Estimate]) -> tuple[Estimate, bool]:
    """The least-squares slope of log |value| against log width, over the three largest widths.

    Widths ascend, and their ensembles are independent. The flag says whether the error can be trusted:
    a value that is not resolved from zero, or a change of sign, bounds no slope.
    """
    widths, values = widths[-FITTED_WIDTHS:], values[-FITTED_WIDTHS:]
    x = np.log(widths) - np.log(widths).mean()
    weights = x / (x @ x)
    y, se, dof = np.array(values).T
    size = np.maximum(np.abs(y), 1e-60)
    fitted = combined(float(weights @ np.log(size)), list((weights * se / size) ** 2), list(dof))
    return fitted, all(value.resolved for value in values) and len(set(np.sign(y))) == 1
