"""The section `ood_sgd` of the config."""

from typing import Any

from pydantic import model_validator

from predvar.experiments.sections import Ensemble, OneWidth
from predvar.experiments.shared.removal import RemovalEntry
from predvar.specs.networks import Classifier
from predvar.specs.training import Sgd, SgdTraining


class Settings(RemovalEntry, OneWidth):
    network: Classifier = Classifier()
    sgd: Sgd = Sgd()

    @model_validator(mode="before")
    @classmethod
    def _own_network_needs_no_width(cls, settings: Any) -> Any:
        if isinstance(settings, dict) and isinstance(network := settings.get("network"), dict) and "factory" in network:
            return {"width": 1} | settings
        return settings

    def resolve(self) -> dict[str, Ensemble]:
        training = SgdTraining(network=self.network, sgd=self.sgd, constructions=self.constructions)
        return {self.network.kind: self.replicated(self.ensemble(self.data, training))}
