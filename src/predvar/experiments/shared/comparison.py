"""One ensemble under several constructions: the metrics of each, and how they differ."""

from collections.abc import Iterable, Iterator

import numpy as np

from predvar.analysis import ood
from predvar.analysis.claims import evidence_key
from predvar.analysis.detectors import VARIANCE, Detector
from predvar.analysis.metrics import METRICS
from predvar.choices.constructions import CONSTRUCTIONS, PLAIN, UNPAIRED
from predvar.experiments.shared.removal import ACCURACY_CHANGES, BEATS_CONTROL, REMOVAL_HELPS
from predvar.experiments.shared.replicates import Replicates
from predvar.stages.decompose import Row
from predvar.store.evidence import Finding

Place = tuple[Detector, str, str]
"""A detector, a set and a metric."""
Values = dict[str, float]


def labels(detector: Detector) -> Row:
    """The columns that say which model or baseline a row is about."""
    return {"model": detector.model, "trainer": detector.trainer, "construction": detector.construction}


def measured(replicates: Replicates, detectors: Iterable[Detector]) -> dict[Place, ood.Measured]:
    """The accuracy and each OOD metric of these detectors."""
    shares = {}
    for detector in detectors:
        if replicates.classifies(detector):
            shares[detector, "test", "accuracy"] = replicates.measure("accuracy", detector, "test")
        for key in replicates.ood:
            shares |= {(detector, key, metric): replicates.measure(metric, detector, key) for metric in METRICS}
    return shares


class Comparison:
    """The variances of one trainer's predictions of one form. `models` has them by construction."""

    def __init__(self, replicates: Replicates, trainer: str, form: str) -> None:
        self.replicates, self.form = replicates, form
        self.models = {
            detector.construction: detector
            for detector in replicates.detectors()
            if (detector.role, detector.trainer, detector.form) == (VARIANCE, trainer, form)
        }
        self.shares = measured(replicates, self.models.values())

    @property
    def removals(self) -> list[str]:
        return [name for name in self.models if CONSTRUCTIONS[name].removes_noise]

    def change(self, construction: str, key: str, metric: str = "auroc", other: str = PLAIN.name) -> ood.Measured:
        """A construction's metric minus that of another, paired by replicate, member and point."""
        return self.shares[self.models[construction], key, metric] - self.shares[self.models[other], key, metric]

    def cautions(self, *constructions: str) -> list[str]:
        return self.replicates.cautions(*(self.models[name] for name in constructions))

    def levels(self) -> dict[Place, Values]:
        """Each model's metrics, and its mean variance on the test set over the plain ensemble's."""
        values = {place: share.share() for place, share in self.shares.items()}
        variances = {name: self.replicates.mean_score(detector) for name, detector in self.models.items()}
        for name, variance in variances.items():
            if name != PLAIN.name and variance.values.any() and variances[PLAIN.name].values.any():
                values[self.models[name], "test", "variance_ratio"] = ratio(variance, variances[PLAIN.name])
        return values

    def differences(self) -> dict[Place, Values]:
        """The accuracy and AUROC minus the plain ensemble's, and the AUROC of each removal minus the control's."""
        values = {}
        for detector, key, metric in self.shares:
            name = detector.construction
            if name != PLAIN.name and metric != "fpr95":
                values[detector, key, f"{metric}_difference"] = self.change(name, key, metric).difference()
            if name in self.removals and metric == "auroc" and UNPAIRED.name in self.models:
                values[detector, key, "auroc_over_control"] = self.change(name, key, other=UNPAIRED.name).difference()
        return values

    def losses(self) -> dict[Place, Values]:
        """The members' mean final loss, with the lowest and the highest."""
        final = {detector: self.replicates.of_members("final_loss", detector) for detector in self.models.values()}
        return {
            (detector, "train", "training_loss"): {"value": loss.mean(), "low": loss.min(), "high": loss.max()}
            for detector, loss in final.items()
        }

    def evidence(self, ensemble: str) -> Iterator[tuple[str, Finding]]:
        """The estimates for the claims about removing a noise source."""
        against = {REMOVAL_HELPS: PLAIN.name, BEATS_CONTROL: UNPAIRED.name}
        for name in self.removals:
            detector = self.models[name]
            if self.replicates.classifies(detector):
                finding = Finding(
                    self.change(name, "test", "accuracy").estimate(), None, self.cautions(PLAIN.name, name)
                )
                yield evidence_key(ACCURACY_CHANGES, ensemble, detector.model), finding
            for claim, other in against.items():
                for key in self.replicates.ood if other in self.models else ():
                    aurocs = [self.shares[self.models[each], key, "auroc"] for each in (name, other)]
                    finding = Finding(
                        (aurocs[0] - aurocs[1]).estimate(), ood.detection(*aurocs), self.cautions(other, name)
                    )
                    yield evidence_key(claim, ensemble, detector.model, key), finding


def ratio(numerator: ood.Measured, denominator: ood.Measured) -> Values:
    """The ratio of two paired means, with a 95 % interval from the delta method for its logarithm."""
    above, below = float(numerator.values.mean()), float(denominator.values.mean())
    low, high = above / below * np.exp((numerator / above - denominator / below).estimate().interval())
    return {"value": above / below, "low": low, "high": high}
