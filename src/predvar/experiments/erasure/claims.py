"""Training changes the variance by more than the terms beyond first order, and the optimiser is not the cause."""

from collections.abc import Iterator, Sequence

from predvar.experiments.kind import Test
from predvar.experiments.sections import Ensemble
from predvar.specs.present import Claim, Target

ERASED = Claim(
    name="erased",
    text="Training erases a description finer than first order",
    target=Target(low=1),
    position=43,
)
NOT_OPTIMISER = Claim(
    name="not_optimiser",
    text="A smaller step and a tighter tolerance leave training's change within its interval",
    target=Target(low=-1, high=1),
    position=44,
)


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    width = ensemble.widths[-1]
    yield Test(ERASED, f"|V[gd] - V[lin]| over |v_res| at h = {width}")
    yield Test(NOT_OPTIMISER, f"shift of V[gd] under a finer descent, in half-intervals of the change, at h = {width}")
