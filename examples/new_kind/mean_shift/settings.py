"""The section `mean_shift` of the config."""

from predvar.experiments.sections import DataEntry, Ensemble, NetworkAtWidths
from predvar.specs.training import LinearTraining


class Settings(DataEntry, NetworkAtWidths):
    fits_slopes = True

    def resolve(self) -> dict[str, Ensemble]:
        return {self.network.kind: self.ensemble(self.data, LinearTraining(network=self.network))}
