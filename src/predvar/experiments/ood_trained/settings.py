"""The section `ood_trained` of the config. `shared/removal.py` has its claims."""

from typing import Annotated

from pydantic import Field

from predvar.experiments.sections import (
    Ensemble,
    NetworkAtWidth,
)
from predvar.experiments.shared.removal import RemovalEntry
from predvar.settings.fields import Amount, Name, Replicates
from predvar.settings.gd import Descent, GdTraining, Method


class TrainedEnsemble(NetworkAtWidth):
    """These stand in for the experiment's `data.train`, `replicates` and `descent.method`."""

    train: Amount | None = None
    replicates: Replicates | None = None
    method: Method | None = None


class Settings(RemovalEntry):
    ensembles: Annotated[dict[Name, TrainedEnsemble], Field(min_length=1)]
    descent: Descent = Descent()

    def resolve(self) -> dict[str, Ensemble]:
        return {name: self._ensemble(own) for name, own in self.ensembles.items()}

    def _ensemble(self, own: TrainedEnsemble) -> Ensemble:
        data = self.data.model_copy(update={"train": own.train or self.data.train})
        descent = self.descent.model_copy(update={"method": own.method or self.descent.method})
        training = GdTraining(network=own.network, descent=descent, **self.trained_with)
        return self.replicated(own.ensemble(data, training), own.replicates)
