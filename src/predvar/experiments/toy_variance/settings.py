"""The section `toy_variance` of the config."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from predvar.experiments.sections import Ensemble, NetworkAtWidth
from predvar.experiments.shared.plane import MapEntry, SetName
from predvar.specs.data import Grid, ToySet
from predvar.specs.fields import Name
from predvar.specs.training import LinearTraining


class Controls(NetworkAtWidth):
    """Other training sets, on which the two claims are tested too."""

    data: list[SetName]


class Settings(MapEntry):
    ensembles: Annotated[dict[Name, NetworkAtWidth], Field(min_length=1)]
    controls: Controls | None = None

    def resolve(self) -> dict[str, Ensemble]:
        found = {
            name: sizes.ensemble(self.training_set, LinearTraining(network=sizes.network))
            for name, sizes in self.ensembles.items()
        }
        if self.controls:
            training = LinearTraining(network=self.controls.network)
            for name in self._control_sets():
                found[f"control-{name}"] = self.controls.ensemble(ToySet(toy=name), training)._replace(drawn=False)
        return found

    def points(self) -> Grid:
        probed = [self.training_set, *(ToySet(toy=name) for name in self._control_sets())]
        return Grid(grid=self.grid, extent=self.extent, probed=probed)

    def _control_sets(self) -> list[str]:
        return [name for name in dict.fromkeys(self.controls.data) if name != self.data] if self.controls else []

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for name in self._control_sets():
            if f"control-{name}" in self.ensembles:
                raise ValueError(f"the name control-{name} is taken by `controls`, so rename that ensemble")
        return self
