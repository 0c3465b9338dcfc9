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
    yield Test(DISTANCE, "rank correlation of V with the distance to the data, lin_a minus lin_c")
    yield Test(ANGLE, "ln V turned from a point minus ln V along its ray, lin_c minus lin_a")
