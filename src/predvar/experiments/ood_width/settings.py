"""The section `ood_width` of the config."""

from typing import Annotated

from pydantic import Field

from predvar.experiments.sections import (
    DetectionEntry,
    Ensemble,
    NetworkAtWidths,
)
from predvar.specs.fields import Name
from predvar.specs.training import LinearTraining


class Settings(DetectionEntry):
    ensembles: Annotated[dict[Name, NetworkAtWidths], Field(min_length=1)]

    def resolve(self) -> dict[str, Ensemble]:
        return {
            name: sizes.ensemble(self.data, LinearTraining(network=sizes.network))
            for name, sizes in self.ensembles.items()
        }
