"""The table of the experiments that compare trained ensembles as OOD detectors."""

from collections.abc import Iterable, Iterator

import numpy as np

from predvar.analysis import ood
from predvar.analysis.claims import evidence_key
from predvar.analysis.detectors import VARIANCE, Detector
from predvar.analysis.metrics import METRICS
from predvar.choices.constructions import CONSTRUCTIONS, PLAIN
from predvar.experiments.shared.removal import ACCURACY_CHANGES, REMOVAL_HELPS
from predvar.experiments.shared.replicates import Replicates
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Results, Row, Table
from predvar.store.evidence import Finding

Place = tuple[Detector, str, str]
"""A detector, a set and a metric."""
Values = dict[str, float]


def tabulate(spec: TableSpec, results: Results) -> Table:
    parts = [_compare(name, Replicates(spec, results, name)) for name in spec.groups]
    evidence = {key: estimate for part in parts for key, estimate in part.evidence.items()}
    return Table([row for part in parts for row in part.rows], evidence)


def _compare(name: str, replicates: Replicates) -> Table:
    """Accuracy, AUROC, FPR and score quantiles of one ensemble's models, and how each differs from the plain one."""
    trainer, detectors = replicates.ensemble.training.trainer, replicates.detectors()
    trained = {each.construction: each for each in detectors if each.trainer == trainer and each.role == VARIANCE}
    plain, shares = trained[PLAIN.name], dict(measured(replicates, detectors))
    values, evidence = {place: share.share() for place, share in shares.items()}, {}
    for (detector, key, metric), difference in changes(shares, trained).items():
        values[detector, key, f"{metric}_difference"] = difference.difference()
        if CONSTRUCTIONS[detector.construction].removes_noise:
            claim, against = (REMOVAL_HELPS, key) if metric == "auroc" else (ACCURACY_CHANGES, "")
            detection = ood.detection(shares[detector, key, metric], shares[plain, key, metric]) if against else None
            finding = Finding(difference.estimate(), detection, replicates.cautions(plain, detector))
            evidence[evidence_key(claim, name, detector.model, against)] = finding
    if trainer == "gd":
        values |= dict(_quantiles(replicates, detectors))
    rows = [
        {"ensemble": name} | labels(detector) | {"set": key, "metric": metric} | numbers | replicates.trained(detector)
        for (detector, key, metric), numbers in (values | losses(replicates, trained.values())).items()
    ]
    return Table(rows, evidence)


def labels(detector: Detector) -> Row:
    """The columns that say which model or baseline a row is about."""
    return {"model": detector.model, "trainer": detector.trainer, "construction": detector.construction}


def measured(replicates: Replicates, detectors: Iterable[Detector]) -> Iterator[tuple[Place, ood.Measured]]:
    """The accuracy and each OOD metric of these detectors."""
    for detector in detectors:
        if replicates.classifies(detector):
            yield (detector, "test", "accuracy"), replicates.measure("accuracy", detector, "test")
        for key in replicates.ood:
            for metric in METRICS:
                yield (detector, key, metric), replicates.measure(metric, detector, key)


def changes(shares: dict[Place, ood.Measured], by_construction: dict[str, Detector]) -> dict[Place, ood.Measured]:
    """The accuracy and AUROC of each construction, minus those of the plain one."""
    plain = by_construction[PLAIN.name]
    return {
        (detector, key, metric): share - shares[plain, key, metric]
        for (detector, key, metric), share in shares.items()
        if detector in by_construction.values() and detector != plain and metric != "fpr95"
    }


def losses(replicates: Replicates, detectors: Iterable[Detector]) -> dict[Place, Values]:
    """The members' mean final loss, with the lowest and the highest."""
    final = {detector: replicates.of_members("final_loss", detector) for detector in detectors}
    return {
        (detector, "train", "training_loss"): {"value": loss.mean(), "low": loss.min(), "high": loss.max()}
        for detector, loss in final.items()
    }


def _quantiles(replicates: Replicates, detectors: Iterable[Detector]) -> Iterator[tuple[Place, Values]]:
    """Each model's median score, with the range of the middle half and of the middle nine tenths."""
    for detector in (detector for detector in detectors if detector.role == VARIANCE):
        for key in ("test", *replicates.ood):
            for metric, tail in (("score_middle_50", 0.25), ("score_middle_90", 0.05)):
                median, low, high = np.quantile(replicates.values(detector, key), [0.5, tail, 1 - tail])
                yield (detector, key, metric), {"value": median, "low": low, "high": high}
