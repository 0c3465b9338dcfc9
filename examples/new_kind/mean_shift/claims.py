"""A member approaches the infinite-width mean."""

from collections.abc import Iterator, Sequence

from predvar.analysis.orders import fitted_over
from predvar.experiments.kind import Test
from predvar.experiments.sections import Ensemble
from predvar.specs.present import Claim, Target

SHRINKS = Claim(name="shift_shrinks", text="A wider member lies nearer the infinite-width mean", target=Target(high=0))


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    yield Test(SHRINKS, f"slope of |lin_c - Qbar Y| {fitted_over(ensemble.widths)}")
