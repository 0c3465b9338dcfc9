"""The section `ood_trained` of the config."""

from typing import Annotated

from pydantic import Field

from predvar.experiments.sections import (
    DetectionEntry,
    Ensemble,
    NetworkAtWidth,
)
from predvar.specs.fields import Amount, Name
from predvar.specs.training import Descent, GdTraining


class TrainedEnsemble(NetworkAtWidth):
    train: Amount | None = None
    """In place of `data.train`."""


class Settings(DetectionEntry):
    all_classes = True
    typeset = True

    ensembles: Annotated[dict[Name, TrainedEnsemble], Field(min_length=1)]
    descent: Descent = Descent()

    def resolve(self) -> dict[str, Ensemble]:
        return {
            name: sizes.ensemble(
                self.data.model_copy(update={"train": sizes.train or self.data.train}),
                GdTraining(network=sizes.network, descent=self.descent),
            )
            for name, sizes in self.ensembles.items()
        }
