"""The table of the experiments that compare trained ensembles as OOD detectors."""

from collections.abc import Iterator, Mapping

import numpy as np

from predvar.analysis import ood
from predvar.analysis.claims import evidence_key
from predvar.experiments.shared.removal import REMOVAL_HELPS
from predvar.specs.members import TableSpec
from predvar.stages import results
from predvar.stages.decompose import Row, Table
from predvar.stages.task import Task


def tabulate(spec: TableSpec, task: Task) -> Table:
    parts = [_compare(spec, task, name) for name in spec.ensembles]
    evidence = {key: estimate for part in parts for key, estimate in part.evidence.items()}
    return Table([row for part in parts for row in part.rows], evidence)


def _compare(spec: TableSpec, task: Task, name: str) -> Table:
    """Accuracy, AUROC, FPR and score quantiles of one ensemble's models, and the effect of each removal."""
    sets, seed = {key: results.trained(spec, task, name, key) for key in spec.predictions}, spec.seed
    plain = spec.ensembles[name].training.trainer
    test = sets["test"]
    scores = {
        model: {key: ood.variance(stored.predictions[model]) for key, stored in sets.items()}
        for model in test.predictions
    }
    if plain == "sgd":
        scores["entropy"] = {key: ood.entropy(stored.predictions["sgd"]) for key, stored in sets.items()}
    scores["norm"] = {key: ood.fixed(np.asarray(stored.norm)) for key, stored in sets.items()}

    rows, aurocs = [], {}
    for model, score in scores.items():
        found = []
        if test.labels is not None and model in test.predictions:
            correct = ood.correct(test.predictions[model], test.labels)
            found.append(("test", "accuracy", ood.replicate(np.mean, correct, seed=seed).share()))
        for key in list(sets)[1:]:
            aurocs[model, key] = ood.replicate(ood.auroc, score["test"], score[key], seed=seed)
            found.append((key, "auroc", aurocs[model, key].share()))
            found.append((key, "fpr95", ood.replicate(ood.fpr95, score["test"], score[key], seed=seed).share()))
        if plain == "gd" and model in test.predictions:
            found += _quantiles(score)
        counts = {"members": spec.ensembles[name].members}
        if plain == "gd":
            counts["unconverged"] = int(np.sum(test.unconverged.get(model, 0)))
        rows += [{"ensemble": name, "model": model, "set": s, "metric": m} | values | counts for s, m, values in found]
    evidence = {
        evidence_key(REMOVAL_HELPS, name, model, key): (aurocs[model, key] - aurocs[plain, key]).estimate()
        for model in (f"{plain}_a", f"{plain}_c")
        for key in list(sets)[1:]
    }
    return Table(rows, evidence)


def _quantiles(score: Mapping[str, ood.Score]) -> Iterator[tuple[str, str, Row]]:
    """The median score, with the range of the middle half and of the middle nine tenths."""
    for key, (values, _) in score.items():
        for metric, tail in (("score_middle_50", 0.25), ("score_middle_90", 0.05)):
            median, low, high = np.quantile(values, [0.5, tail, 1 - tail])
            yield key, metric, {"value": median, "low": low, "high": high}
