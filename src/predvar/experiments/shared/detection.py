"""The table of the experiments that compare trained ensembles as OOD detectors."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from predvar.analysis import ood, scoring
from predvar.analysis.claims import evidence_key
from predvar.experiments.shared.removal import ACCURACY_CHANGES, REMOVAL_HELPS, removals
from predvar.settings.members import TableSpec, Training
from predvar.stages import results
from predvar.stages.decompose import Row, Table
from predvar.stages.task import Task

Scores = dict[str, dict[str, scoring.Score]]
"""By model, and then by set."""


def tabulate(spec: TableSpec, task: Task) -> Table:
    parts = [_compare(spec, task, name, replicates) for name, replicates in spec.replicates().items()]
    evidence = {key: estimate for part in parts for key, estimate in part.evidence.items()}
    return Table([row for part in parts for row in part.rows], evidence)


def _scores(sets: Mapping[str, results.TrainedPredictions], training: Training) -> Scores:
    """Each model's variance, then the rivals that apply. Those with members score the plain ensemble."""
    scores: Scores = defaultdict(dict)
    probabilities = getattr(training, "gives_probabilities", False)
    for key, stored in sets.items():
        for model, predictions in stored.predictions.items():
            scores[model][key] = scoring.variance(predictions)
        for name, rival in scoring.RIVALS.items():
            if rival.of_members and (probabilities or not rival.needs_probabilities):
                scores[name][key] = rival.of_members(stored.predictions[training.trainer])
            elif (values := getattr(stored, name, None)) is not None:
                scores[name][key] = scoring.fixed(values)
    return scores


def _compare(spec: TableSpec, task: Task, name: str, replicates: list[str]) -> Table:
    """Accuracy, AUROC, FPR and score quantiles of one ensemble's models, and how each differs from the plain one."""
    training, tests, scores = spec.ensembles[name].training, [], []
    for replicate in replicates:
        sets = {key: results.trained(spec, task, replicate, key) for key in spec.predictions}
        tests.append(sets["test"])
        scores.append(_scores(sets, training))
    plain, labels = training.trainer, tests[0].labels

    measured: dict[tuple[str, str, str], ood.Measured] = {}
    for model in scores[0]:
        if labels is not None and model in tests[0].predictions:
            correct = ([scoring.correct(test.predictions[model], labels)] for test in tests)
            measured[model, "test", "accuracy"] = ood.over_replicates(np.mean, correct, spec.seed)
        for key in (key for key in spec.predictions if key != "test"):
            pairs = [(own[model]["test"], own[model][key]) for own in scores]
            measured[model, key, "auroc"] = ood.over_replicates(ood.auroc, pairs, spec.seed)
            measured[model, key, "fpr95"] = ood.over_replicates(ood.fpr95, pairs, spec.seed)

    found, evidence = {place: share.share() for place, share in measured.items()}, {}
    for (model, key, metric), share in measured.items():
        if model.startswith(f"{plain}_") and metric != "fpr95":
            difference = share - measured[plain, key, metric]
            found[model, key, f"{metric}_difference"] = difference.difference()
            if model in removals(training):
                claim, against = (REMOVAL_HELPS, key) if metric == "auroc" else (ACCURACY_CHANGES, "")
                evidence[evidence_key(claim, name, model, against)] = difference.estimate()
    if plain == "gd":
        for model in tests[0].predictions:
            found |= {(model, key, metric): row for key, metric, row in _quantiles([own[model] for own in scores])}

    rows = []
    for (model, key, metric), values in found.items():
        row: Row = {"ensemble": name, "model": model, "set": key, "metric": metric, **values}
        row |= {"members": spec.ensembles[name].members, "replicates": len(replicates)}
        if plain == "gd":
            row["unconverged"] = sum(int(np.sum(test.unconverged.get(model, 0))) for test in tests)
        rows.append(row)
    return Table(rows, evidence)


def _quantiles(replicates: list[dict[str, scoring.Score]]) -> Iterator[tuple[str, str, dict[str, float]]]:
    """The median score, with the range of the middle half and of the middle nine tenths."""
    for key in replicates[0]:
        values = np.concatenate([scores[key].value for scores in replicates])
        for metric, tail in (("score_middle_50", 0.25), ("score_middle_90", 0.05)):
            median, low, high = np.quantile(values, [0.5, tail, 1 - tail])
            yield key, metric, {"value": median, "low": low, "high": high}
