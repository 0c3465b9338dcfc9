"""The section `mean_shift` of the config, and its claim: a member approaches the infinite-width mean."""

from collections.abc import Iterator, Sequence

from predvar.analysis.slopes import fitted_over
from predvar.analysis.statements import Claim, Target
from predvar.experiments.sections import DataEntry, Ensemble, NetworkAtWidths
from predvar.settings.linear import LinearTraining
from predvar.settings.present import Test


class Settings(DataEntry, NetworkAtWidths):
    fits_slopes = True

    def resolve(self) -> dict[str, Ensemble]:
        return {self.network.kind: self.ensemble(self.data, LinearTraining(network=self.network))}


SHRINKS = Claim(name="shift_shrinks", text="A wider member lies nearer the infinite-width mean", target=Target(high=0))


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    yield Test(SHRINKS, f"slope of |lin_c - Qbar Y| {fitted_over(ensemble.widths)}")
