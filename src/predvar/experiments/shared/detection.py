"""The table of the experiments that compare trained ensembles as OOD detectors."""

from collections.abc import Iterator

import numpy as np

from predvar.analysis import ood
from predvar.analysis.claims import evidence_key
from predvar.analysis.metrics import METRICS
from predvar.analysis.scoring import RIVALS
from predvar.experiments.shared.removal import ACCURACY_CHANGES, REMOVAL_HELPS, removals
from predvar.experiments.shared.replicates import Replicates
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Row, Table
from predvar.stages.evidence import Finding
from predvar.stages.score_files import Column
from predvar.stages.task import Task

Place = tuple[str, str, str]
"""A model, a set and a metric."""
Values = dict[str, float]


def tabulate(spec: TableSpec, task: Task) -> Table:
    parts = [_compare(name, Replicates(spec, task, name)) for name in spec.replicates()]
    evidence = {key: estimate for part in parts for key, estimate in part.evidence.items()}
    return Table([row for part in parts for row in part.rows], evidence)


def _compare(name: str, replicates: Replicates) -> Table:
    """Accuracy, AUROC, FPR and score quantiles of one ensemble's models, and how each differs from the plain one."""
    training, columns = replicates.ensemble.training, replicates.whole(replicates.ensemble.widths[0])
    plain, shares = training.trainer, dict(measured(replicates, columns))
    found, evidence = {place: share.share() for place, share in shares.items()}, {}
    for (model, key, metric), difference in changes(shares, plain).items():
        found[model, key, f"{metric}_difference"] = difference.difference()
        if model in removals(training):
            claim, against = (REMOVAL_HELPS, key) if metric == "auroc" else (ACCURACY_CHANGES, "")
            detection = ood.detection(shares[model, key, metric], shares[plain, key, metric]) if against else None
            finding = Finding(difference.estimate(), detection, replicates.cautions(plain, model))
            evidence[evidence_key(claim, name, model, against)] = finding
    if plain == "gd":
        found |= dict(_quantiles(replicates, columns))
    rows: list[Row] = [
        {"ensemble": name, "model": model, "set": key, "metric": metric, **values, **replicates.trained(model)}
        for (model, key, metric), values in (found | losses(replicates)).items()
    ]
    return Table(rows, evidence)


def measured(replicates: Replicates, columns: dict[str, Column]) -> Iterator[tuple[Place, ood.Measured]]:
    """The accuracy and each OOD metric of these models."""
    for model, column in columns.items():
        if column in replicates.each[0].correct:
            yield (model, "test", "accuracy"), replicates.measure("accuracy", column, "test")
        for key in replicates.ood:
            for metric in METRICS:
                yield (model, key, metric), replicates.measure(metric, column, key)


def changes(shares: dict[Place, ood.Measured], plain: str) -> dict[Place, ood.Measured]:
    """The accuracy and AUROC of each construction, minus those of the `plain` model."""
    return {
        (model, key, metric): share - shares[plain, key, metric]
        for (model, key, metric), share in shares.items()
        if model.startswith(f"{plain}_") and metric != "fpr95"
    }


def losses(replicates: Replicates) -> dict[Place, Values]:
    """The members' mean final loss, with the lowest and the highest."""
    found = {model: replicates.of_members("loss", model) for model in replicates.each[0].members["loss"]}
    return {
        (model, "train", "training_loss"): {"value": own.mean(), "low": own.min(), "high": own.max()}
        for model, own in found.items()
    }


def _quantiles(replicates: Replicates, columns: dict[str, Column]) -> Iterator[tuple[Place, Values]]:
    """Each model's median score, with the range of the middle half and of the middle nine tenths."""
    for model in (model for model in columns if model not in RIVALS):
        for key in ("test", *replicates.ood):
            for metric, tail in (("score_middle_50", 0.25), ("score_middle_90", 0.05)):
                median, low, high = np.quantile(replicates.values(columns[model], key), [0.5, tail, 1 - tail])
                yield (model, key, metric), {"value": median, "low": low, "high": high}
