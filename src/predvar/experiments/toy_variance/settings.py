"""The section `toy_variance` of the config."""

from typing import Annotated

from pydantic import Field

from predvar.experiments.sections import (
    Ensemble,
    NetworkAtWidth,
)
from predvar.experiments.shared.plane import MapEntry
from predvar.specs.data import ToySet
from predvar.specs.fields import Name
from predvar.specs.training import LinearTraining


class Settings(MapEntry):
    ensembles: Annotated[dict[Name, NetworkAtWidth], Field(min_length=1)]

    def resolve(self) -> dict[str, Ensemble]:
        return {
            name: sizes.ensemble(ToySet(toy="star"), LinearTraining(network=sizes.network))
            for name, sizes in self.ensembles.items()
        }
