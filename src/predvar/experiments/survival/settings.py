"""The section `survival` of the config."""

from typing import Annotated, Literal

from pydantic import Field

from predvar.experiments.sections import DataEntry, Ensemble, NetworkAtWidths
from predvar.specs.fields import Name, Positive
from predvar.specs.training import Descent, GdTraining

ALL = ("plain", "a", "c")


class CloseDescent(Descent):
    """The gap to a twin is small, so it needs a closer fit."""

    tolerance: Positive = 1e-6


class PairedEnsemble(NetworkAtWidths):
    constructions: Annotated[tuple[Literal["plain", "a", "c"], ...], Field(min_length=1)] = ("plain", "a", "c")


class Settings(DataEntry):
    least_members = 3
    fits_slopes = True
    keeps_weights = False

    ensembles: Annotated[dict[Name, PairedEnsemble], Field(min_length=1)]
    descent: CloseDescent = CloseDescent()

    def resolve(self) -> dict[str, Ensemble]:
        return {name: own.ensemble(self.data, self._training(own)) for name, own in self.ensembles.items()}

    def _training(self, own: PairedEnsemble) -> GdTraining:
        constructions = tuple(name for name in ALL if name in own.constructions)
        return GdTraining(network=own.network, descent=self.descent, constructions=constructions, drift=True)
