"""The class probabilities of an experiment's stored SGD members, on one evaluation set."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax

from predvar.ensembles import sgd
from predvar.ensembles.constructions import CONSTRUCTIONS, draws
from predvar.models import classifiers
from predvar.stages import arrays, predictions
from predvar.stages.problems import Problem, blocks, members
from predvar.stages.task import Task


def run(task: Task) -> None:
    predictions.save(task, _ensemble)


def _ensemble(task: Task, name: str, spec: Mapping[str, Any]) -> dict[str, Any]:
    problem = Problem(task, spec["data"], np.float32)
    x, known = problem.evaluation(task.settings["evaluate"])
    model = classifiers.build(spec["network"], spec["widths"][0], problem.classes)
    outputs = []
    for block in blocks(task.settings, name, spec["widths"][0]):
        for member in members(block):
            initial = draws(
                partial(classifiers.draw, model, x.shape[1:], task.settings["seed"]), member, list(CONSTRUCTIONS)
            )
            probabilities = {}
            for suffix in CONSTRUCTIONS:
                stored = arrays.load(task.input(block["file"]), f"{member}/sgd{suffix}")
                untrained, frozen = sgd.start(suffix, initial)
                # A model without batch norm has stored no statistics.
                learned = sgd.Learned(stored["params"], stored.get("statistics", untrained.statistics))
                logits = sgd.logits(model, suffix, learned, frozen, x)
                probabilities[f"sgd{suffix}"] = softmax(logits.astype(np.float64), axis=-1)
            outputs.append(probabilities)
    return {**known, "predictions": arrays.stack(outputs)}
