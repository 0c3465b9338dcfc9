"""Functional noise follows distance, and kernel noise angle."""

from collections.abc import Iterator, Sequence

from predvar.experiments.kind import Test
from predvar.experiments.sections import Ensemble
from predvar.specs.present import Claim, Target

DISTANCE = Claim(
    name="geometry_a",
    text="Functional noise depends more on distance than kernel noise does",
    target=Target(low=0),
    position=30,
)
ANGLE = Claim(
    name="geometry_c",
    text="Kernel noise depends more on angle than functional noise does",
    target=Target(low=0),
    position=31,
)


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    yield Test(DISTANCE, "log2 V(r=6)/V(r=3) on the arms, lin_a minus lin_c")
    yield Test(ANGLE, "ln V(between arms)/V(on arms) at r=6, lin_c minus lin_a")
