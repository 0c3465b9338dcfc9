"""The section `ood_sgd` of the config. `shared/removal.py` has its claims."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from predvar.experiments.sections import Ensemble, OneWidth
from predvar.experiments.shared.removal import RemovalEntry
from predvar.settings.fields import Whole
from predvar.settings.sgd import Classifier, Sgd, SgdTraining


class Settings(RemovalEntry, OneWidth):
    width: Annotated[Whole, Field(le=1_000_000)]
    """0 stands for none, which only a user's own network may have."""
    network: Classifier = Classifier()
    sgd: Sgd = Sgd()

    @model_validator(mode="before")
    @classmethod
    def _own_network_needs_no_width(cls, settings: Any) -> Any:
        if isinstance(settings, dict) and isinstance(network := settings.get("network"), dict) and "factory" in network:
            return {"width": 0} | settings
        return settings

    @model_validator(mode="after")
    def _built_in_network_has_a_width(self) -> Self:
        if not self.width and not self.network.factory:
            raise ValueError("`width` should be at least 1")
        return self

    def resolve(self) -> dict[str, Ensemble]:
        training = SgdTraining(network=self.network, sgd=self.sgd, **self.trained_with)
        return {self.network.kind: self.replicated(self.ensemble(self.data, training))}
