"""The section `survival` of the config."""

from typing import Annotated

from pydantic import Field

from predvar.experiments.sections import (
    DataEntry,
    Ensemble,
    NetworkAtWidths,
)
from predvar.specs.fields import Name, Positive
from predvar.specs.training import Descent, GdTraining


class CloseDescent(Descent):
    """The gap to a twin is small, so it needs a closer fit."""

    tolerance: Positive = 1e-6


class Settings(DataEntry):
    least_members = 3
    fits_slopes = True
    keeps_weights = False

    ensembles: Annotated[dict[Name, NetworkAtWidths], Field(min_length=1)]
    descent: CloseDescent = CloseDescent()

    def resolve(self) -> dict[str, Ensemble]:
        return {
            name: sizes.ensemble(
                self.data, GdTraining(network=sizes.network, descent=self.descent, constructions=("c",), drift=True)
            )
            for name, sizes in self.ensembles.items()
        }
