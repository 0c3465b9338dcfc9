"""The rule that turns an interval into a verdict. Each kind of experiment states its own claims."""

import math

from predvar.specs.present import Claim, Target

VERDICTS = ("reproduced", "not reproduced", "inconclusive", "not run")


def verdict(target: Target, low: float, high: float) -> str:
    """An interval reproduces a claim if it lies inside the target, and refutes it if wholly outside."""
    least = -math.inf if target.low is None else target.low
    most = math.inf if target.high is None else target.high
    within, clear = least < low and high < most, high < least or most < low
    if not (within or clear):
        return "inconclusive"
    return "reproduced" if within != target.outside else "not reproduced"


def in_words(target: Target) -> str:
    if target.high is None:
        return f"above {target.low:g}"
    if target.low is None:
        return f"below {target.high:g}"
    return f"{'outside' if target.outside else 'within'} {target.low:g} to {target.high:g}"


def level(claim: Claim, comparisons: int) -> float:
    """The confidence level of each of a claim's intervals, with Bonferroni's correction for a family."""
    return 1 - 0.05 / (comparisons if claim.family else 1)


def evidence_key(claim: Claim, ensemble: str, subject: str = "", ood: str = "") -> str:
    """Names one estimate among an experiment's evidence. `subject` is a term or a model."""
    return "/".join(filter(None, (claim.name, ensemble, subject, ood)))
