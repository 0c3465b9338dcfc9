"""The section `ood_sgd` of the config."""

from predvar.experiments.sections import DetectionEntry, Ensemble, OneWidth
from predvar.specs.networks import Classifier
from predvar.specs.training import Sgd, SgdTraining


class Settings(DetectionEntry, OneWidth):
    all_classes = True
    typeset = True

    network: Classifier = Classifier()
    sgd: Sgd = Sgd()

    def resolve(self) -> dict[str, Ensemble]:
        return {self.network.kind: self.ensemble(self.data, SgdTraining(network=self.network, sgd=self.sgd))}
