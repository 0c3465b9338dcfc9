"""The section `width_scaling` of the config."""

from typing import Self

from pydantic import Field, model_validator

from predvar.experiments.sections import DataEntry, Ensemble, NetworkAtWidths
from predvar.specs.fields import Amount, Name
from predvar.specs.training import LinearTraining


class FurtherEnsemble(NetworkAtWidths):
    train: Amount | None = None
    """It stands in for the experiment's `data.train`."""


class Settings(DataEntry, NetworkAtWidths):
    fits_slopes = True

    ensembles: dict[Name, FurtherEnsemble] = Field(default_factory=dict)
    """Further networks, beside the section's own."""

    def resolve(self) -> dict[str, Ensemble]:
        found = dict[str, Ensemble]()
        found[self.network.kind] = self.ensemble(self.data, LinearTraining(network=self.network, expand=True))
        for name, own in self.ensembles.items():
            data = self.data.model_copy(update={"train": own.train or self.data.train})
            found[name] = own.ensemble(data, LinearTraining(network=own.network, expand=True))
        return found

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if self.network.kind in self.ensembles:
            raise ValueError(f"the section's own network is named {self.network.kind!r}, so rename that in `ensembles`")
        return self
