"""The section `toy_trained` of the config."""

from predvar.experiments.sections import Ensemble, NetworkAtWidth
from predvar.experiments.shared.plane import MapEntry
from predvar.settings.gd import Descent, GdTraining


class Settings(MapEntry, NetworkAtWidth):
    keeps_weights = False

    descent: Descent = Descent()

    def resolve(self) -> dict[str, Ensemble]:
        training = GdTraining(network=self.network, descent=self.descent)
        return {self.network.kind: self.ensemble(self.training_set, training)}
