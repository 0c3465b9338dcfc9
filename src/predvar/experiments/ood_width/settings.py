"""The section `ood_width` of the config."""

from typing import Annotated

from pydantic import Field

from predvar.experiments.sections import (
    DetectionEntry,
    Ensemble,
    NetworkAtWidths,
)
from predvar.specs.fields import Count, Name
from predvar.specs.training import LinearTraining


class Replicated(NetworkAtWidths):
    replicates: Count | None = None


class Settings(DetectionEntry):
    ensembles: Annotated[dict[Name, Replicated], Field(min_length=1)]

    def resolve(self) -> dict[str, Ensemble]:
        return {
            name: self.replicated(sizes.ensemble(self.data, LinearTraining(network=sizes.network)), sizes.replicates)
            for name, sizes in self.ensembles.items()
        }
