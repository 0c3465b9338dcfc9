"""The paper's claims, and the rule that turns an interval into a verdict. The rules are fixed before any run."""

import math
from typing import NamedTuple

ORDERS = {"v_a": 0, "v_c": -1, "v_i": -1, "v_cor": -1, "v_res": -2}
"""The power of the width that each term is predicted to follow."""

FITTED_WIDTHS = 3
"""A slope is fitted over this many of the largest widths."""

VERDICTS = ("reproduced", "not reproduced", "inconclusive", "not run")


class Target(NamedTuple):
    """The values between `low` and `high` or, with `outside`, all others."""

    low: float = -math.inf
    high: float = math.inf
    outside: bool = False

    def verdict(self, low: float, high: float) -> str:
        """An interval reproduces a claim if it lies inside the target, and refutes it if wholly outside."""
        within, clear = self.low < low and high < self.high, high < self.low or self.high < low
        if not (within or clear):
            return "inconclusive"
        return "reproduced" if within != self.outside else "not reproduced"

    def __str__(self) -> str:
        if self.high == math.inf:
            return f"above {self.low:g}"
        if self.low == -math.inf:
            return f"below {self.high:g}"
        return f"{'outside' if self.outside else 'within'} {self.low:g} to {self.high:g}"


class Claim(NamedTuple):
    """`family` claims make many comparisons, and share their 5 % of error among them (Bonferroni)."""

    text: str
    target: Target
    family: bool = False


def _power(power: float) -> Target:
    return Target(power - 0.3, power + 0.3)


CLAIMS = {
    **{
        f"order_{term[2:]}": Claim(f"{term} scales as the width to the power {power}", _power(power))
        for term, power in ORDERS.items()
    },
    "one_layer": Claim("The one-layer theory predicts sampled ensembles", Target(0.9, 1.1)),
    "geometry_a": Claim("Functional noise depends more on distance than kernel noise does", Target(low=0)),
    "geometry_c": Claim("Kernel noise depends more on angle than functional noise does", Target(low=0)),
    "kernel_drift": Claim("Training moves the kernel by O(1/h)", _power(-1)),
    "linear_gap": Claim("gd_c stays within O(1/h) of its linear twin", _power(-1)),
    "survival": Claim("Kernel noise survives training", Target(high=0.15)),
    "sources_differ": Claim("The two noise sources detect OOD data differently", Target(-0.01, 0.01, True), True),
    "removal_helps": Claim("Removing a noise source improves OOD detection", Target(low=0), True),
}


def level(claim: str, comparisons: int) -> float:
    """The confidence level of each of a claim's intervals."""
    return 1 - 0.05 / (comparisons if CLAIMS[claim].family else 1)


def evidence_key(claim: str, ensemble: str, subject: str = "", ood: str = "") -> str:
    """Names one estimate among an experiment's evidence. `subject` is a term or a model."""
    return "/".join(filter(None, (claim, ensemble, subject, ood)))
