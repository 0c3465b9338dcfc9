"""What the three OOD experiments share."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from predvar.analysis import ood
from predvar.analysis.claims import evidence_key
from predvar.analysis.estimates import Estimate
from predvar.stages import predictions
from predvar.stages.tables import common
from predvar.stages.task import Task


def by_set(task: Task, ensemble: str) -> dict[str, dict[str, Any]]:
    """An ensemble's predictions on `test` and on each OOD set."""
    return {name: predictions.load(task, ensemble, name) for name in task.settings["predictions"]}


def compare(task: Task, name: str, plain: str) -> tuple[list[common.Row], dict[str, Estimate]]:
    """Accuracy, AUROC, FPR and score quantiles of small trained ensembles, and the effect of each removal."""
    sets, seed = by_set(task, name), task.settings["seed"]
    test = sets["test"]
    scores = {
        model: {key: ood.variance(stored["predictions"][model]) for key, stored in sets.items()}
        for model in test["predictions"]
    }
    if plain == "sgd":
        scores["entropy"] = {key: ood.entropy(stored["predictions"]["sgd"]) for key, stored in sets.items()}
    scores["norm"] = {key: ood.fixed(stored["norm"]) for key, stored in sets.items()}

    rows, aurocs = [], {}
    for model, score in scores.items():
        found = []
        if "labels" in test and model in test["predictions"]:
            correct = ood.correct(test["predictions"][model], test["labels"])
            found.append(("test", "accuracy", ood.replicate(np.mean, correct, seed=seed).share()))
        for key in list(sets)[1:]:
            aurocs[model, key] = ood.replicate(ood.auroc, score["test"], score[key], seed=seed)
            found.append((key, "auroc", aurocs[model, key].share()))
            found.append((key, "fpr95", ood.replicate(ood.fpr95, score["test"], score[key], seed=seed).share()))
        if plain == "gd" and model in test["predictions"]:
            found += _quantiles(score)
        counts = {"members": task.settings["ensembles"][name]["members"]}
        if plain == "gd":
            counts["unconverged"] = int(np.sum(test["unconverged"].get(model, 0)))
        rows += [{"ensemble": name, "model": model, "set": s, "metric": m} | values | counts for s, m, values in found]
    evidence = {
        evidence_key("removal_helps", name, model, key): (aurocs[model, key] - aurocs[plain, key]).estimate()
        for model in (f"{plain}_a", f"{plain}_c")
        for key in list(sets)[1:]
    }
    return rows, evidence


def _quantiles(score: Mapping[str, ood.Score]) -> Iterator[tuple[str, str, common.Row]]:
    """The median score, with the range of the middle half and of the middle nine tenths."""
    for key, (values, _) in score.items():
        for metric, tail in (("score_middle_50", 0.25), ("score_middle_90", 0.05)):
            median, low, high = np.quantile(values, [0.5, tail, 1 - tail])
            yield key, metric, {"value": median, "low": low, "high": high}
