"""Whether a member that was trained again agrees with its record, as far as rounding allows.

A member that differs is trained once more, on inputs that are nudged in their last digits. If that moves it too, its
training amplifies rounding, and only the losses of its first steps can be held against the record.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from predvar.audit import rounding
from predvar.audit.retrain import FIRST_STEPS, RecordedMember, Retrained, Retrainer
from predvar.audit.rounding import MARGIN, Losses, loss_gaps
from predvar.errors import PredvarError
from predvar.store import curves
from predvar.store.fingerprints import Fingerprints

AGREES, STARTS, DRIFTS, DIFFERS = "agrees", "starts", "drifts", "DIFFERS"


class Outcome(NamedTuple):
    """`word` is one of the four above. `distance` is the relative difference, and `note` says what was checked."""

    word: str
    distance: float
    note: str = ""


def whole_training(
    retrainer: Retrainer, member: RecordedMember, recorded: Mapping[str, Fingerprints], witness: RecordedMember | None
) -> Outcome:
    """`witness` is a member of the same ensemble that has recorded losses, for a member that has none."""
    precision, losses = rounding.precision(member.record), _recorded_losses(member)
    try:
        again = retrainer.whole(member)
    except PredvarError as error:
        return Outcome(DIFFERS, np.inf, f"today its training fails: {error}")
    distances = [prints.distance(member.number, again.predictions[key]) for key, prints in recorded.items()]
    distance = np.inf if np.isnan(distances).any() else max(distances)
    if distance <= precision.tolerance:
        return Outcome(AGREES, distance)
    if not rounding.trains_in_steps(member.record) and precision == rounding.FLOAT64:
        return Outcome(DIFFERS, distance)

    nudged = retrainer.whole(member, precision.nudge)
    drift = _distance(again, nudged)
    if not distance <= MARGIN * drift:
        return Outcome(DIFFERS, distance, f"rounding cannot explain that: a nudge moves it by {drift:.0e}")
    amplifies = f"a nudge to its inputs moves it by {drift:.0e}"
    if losses:
        steps = _by_steps(losses, again.losses, nudged.losses, precision.tolerance)
    elif witness:
        steps = first_steps(retrainer, witness)
        steps = steps._replace(
            note=f"it has no recorded losses, so for {witness.name}, member {witness.number}: {steps.note}"
        )
    else:
        return Outcome(DRIFTS, distance, f"{amplifies}; it has no recorded losses, so no more can be checked")
    return Outcome(DIFFERS if steps.word == DIFFERS else DRIFTS, distance, f"{amplifies}; {steps.note}")


def first_steps(retrainer: Retrainer, member: RecordedMember) -> Outcome:
    """Check only the start of a member's training, against its recorded losses."""
    precision, recorded = rounding.precision(member.record), _recorded_losses(member)
    try:
        again = nudged = retrainer.first_steps(member, list(recorded))
    except ArithmeticError as error:
        return Outcome(DIFFERS, np.inf, f"today its training {error}")
    # The finer training of `erasure` is no construction, and is left out.
    recorded = {model: recorded[model] for model in again}
    if loss_gaps(recorded, again)[-1] > precision.tolerance:
        nudged = retrainer.first_steps(member, list(recorded), precision.nudge)
    outcome = _by_steps(recorded, again, nudged, precision.tolerance)
    if member.record.losses:
        return outcome
    return outcome._replace(note=f"{outcome.note}, against a replay by the study's release")


def _by_steps(recorded: Losses, again: Losses, nudged: Losses, tolerance: float) -> Outcome:
    """Compare the losses of the first steps. Each may be as far from its record as a nudge has moved it by then."""
    steps, gaps, drift = curves.kept_steps(FIRST_STEPS + 1), loss_gaps(recorded, again), loss_gaps(again, nudged)
    compared = list(zip(steps, gaps, drift, strict=False))
    for step, gap, moved in compared:
        if gap > max(tolerance, moved):
            return Outcome(DIFFERS, gap, f"its loss at step {step} is off by {gap:.0e}")
    step, gap, _ = compared[-1]
    return Outcome(STARTS, gap, f"its losses up to step {step} agree")


def _recorded_losses(member: RecordedMember) -> Losses:
    return curves.of_member(rounding.recorded_losses(member.record), member.number)


def _distance(a: Retrained, b: Retrained) -> float:
    """The root mean square of the difference of two members' predictions over their own, on the worst set."""

    def flat(member: Retrained, key: str) -> np.ndarray:
        return np.concatenate([np.ravel(values) for values in member.predictions[key].values()])

    return max(
        float(np.linalg.norm(flat(a, key) - flat(b, key)) / (np.linalg.norm(flat(a, key)) or 1))
        for key in a.predictions
    )
