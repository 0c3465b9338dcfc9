"""Power laws in the width: how they are fitted, and when a fit is evidence for an order."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from predvar.analysis.estimates import Estimate, combined
from predvar.analysis.statements import Target

FITTED_WIDTHS = 3
"""A slope is fitted over this many of the largest widths."""


def near(power: float) -> Target:
    return Target(low=power - 0.3, high=power + 0.3)


def fitted_over(widths: Sequence[int]) -> str:
    return f"over h = {', '.join(map(str, widths[-FITTED_WIDTHS:]))}"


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
    y, se, dof, _ = np.array(values).T
    size = np.maximum(np.abs(y), 1e-60)
    fitted = combined(float(weights @ np.log(size)), list((weights * se / size) ** 2), list(dof))
    return Slope(fitted, all(value.resolved for value in values) and len(set(np.sign(y))) == 1)


def wide_enough(terms: Mapping[str, Sequence[Estimate]]) -> list[bool]:
    """For each width, whether the expansion has set in: its remainder is below the two first-order noise terms."""
    by_width = zip(terms["v_res"], terms["v_c"], terms["v_i"], strict=True)
    return [abs(v_res.value) < min(v_c.value, v_i.value) for v_res, v_c, v_i in by_width]


def order(term: str, widths: Sequence[int], terms: Mapping[str, Sequence[Estimate]]) -> Estimate:
    """A term's slope as evidence for its order. Only v_a has its order at widths that are not wide enough."""
    evidence = slope(widths, terms[term]).evidence
    shows = term == "v_a" or all(wide_enough(terms)[-FITTED_WIDTHS:])
    return evidence if shows else evidence._replace(se=math.inf)
