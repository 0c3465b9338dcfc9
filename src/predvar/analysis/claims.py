"""The rule that turns an interval into a verdict. Each kind of experiment states its own claims."""

import math
from collections.abc import Collection

from predvar.analysis.estimates import Estimate
from predvar.analysis.statements import Claim, Target

VERDICTS = ("reproduced", "not reproduced", "inconclusive", "not run")
NEGLIGIBLE = 0.02
"""Two AUROCs or accuracies that differ by less than this count as the same."""

CHANCE = 0.5
NEITHER_DETECTS = "neither detects"
UNCONVERGED, RANK_DEFICIENT, NO_TOLERANCE = "unconverged members", "rank-deficient members", "no loss tolerance"
"""The cautions that a verdict may carry. Several stand in one cell, with `AND` between them."""
AND = "; "

MOST_REPLICATES = 10_000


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
    if target.outside and target.low == target.high:
        return f"not {target.low:g}"
    return f"{'outside' if target.outside else 'within'} {target.low:g} to {target.high:g}"


def level(comparisons: int) -> float:
    """The confidence level of each of so many intervals, which share 5 % of error (Bonferroni)."""
    return 1 - 0.05 / comparisons


def outcome(low: float, high: float, detection: float | None = None) -> str:
    """What the interval of a difference shows. For two AUROCs, `detection` is the lower end of the higher one's.

    Noise pulls any AUROC towards chance, so below chance the noisier score would look better.
    """
    if detection is not None and detection <= CHANCE:
        return NEITHER_DETECTS
    if low > 0:
        return "better"
    if high < 0:
        return "worse"
    return "same" if low > -NEGLIGIBLE and high < NEGLIGIBLE else "unresolved"


def replicates_needed(estimate: Estimate, replicates: int, confidence: float) -> int | None:
    """How many would resolve a difference if it kept its value. Its variance above the floor falls as 1/R.

    None if that is over `MOST_REPLICATES`, as when the floor itself is too high.
    """
    falling = (estimate.se**2 - estimate.floor**2) * replicates
    for count in range(replicates + 1, MOST_REPLICATES + 1):
        dof = estimate.dof + count - replicates if replicates > 1 else count - 1
        expected = Estimate(estimate.value, math.sqrt(estimate.floor**2 + falling / count), dof)
        if outcome(*expected.interval(confidence)) != "unresolved":
            return count
    return None


def judge(claim: Claim, low: float, high: float, detection: float | None = None) -> str:
    """The verdict on one row of any claim."""
    if not claim.holds_if:
        return verdict(claim.target, low, high)
    found = outcome(low, high, detection)
    if found in ("unresolved", NEITHER_DETECTS):
        return "inconclusive"
    return "reproduced" if found in claim.holds_if else "not reproduced"


def conclusion(verdicts: Collection[str]) -> str:
    """A comparison's claim holds if any of its rows does, and fails only if all of them do."""
    if "reproduced" in verdicts:
        return "reproduced"
    return next(iter(verdicts)) if len(set(verdicts)) == 1 else "inconclusive"


def evidence_key(claim: Claim, ensemble: str, subject: str = "", ood: str = "") -> str:
    """Names one estimate among an experiment's evidence. `subject` is a term or a model."""
    return "/".join(filter(None, (claim.name, ensemble, subject, ood)))
