"""How powers of the width are fitted and judged. The planner asks, so this imports no NumPy."""

from collections.abc import Sequence

from predvar.specs.present import Target

FITTED_WIDTHS = 3
"""A slope is fitted over this many of the largest widths."""


def near(power: float) -> Target:
    return Target(low=power - 0.3, high=power + 0.3)


def fitted_over(widths: Sequence[int]) -> str:
    return f"over h = {', '.join(map(str, widths[-FITTED_WIDTHS:]))}"
