"""Members to first order. They have no train jobs: the one costly step, factorising the kernel, serves them all."""

from collections.abc import Mapping

import numpy as np

from predvar.ensembles.first_order import BuiltInExpansion
from predvar.models.networks import build
from predvar.settings.data import Points
from predvar.settings.expansion import ExpansionTraining
from predvar.settings.members import EnsembleSpec
from predvar.stages.problems import Problem
from predvar.stages.results import ExpandedPredictions, Tree
from predvar.stages.task import Task
from predvar.store import arrays


def predict_together(ensemble: EnsembleSpec, sets: Mapping[str, Points], task: Task) -> dict[str, Tree]:
    """Most of a member's work is on the training set, so it is done once for all sets."""
    training, (width,) = ensemble.training, ensemble.widths
    assert isinstance(training, ExpansionTraining)
    problem = Problem(task, ensemble.data)
    inputs, known = zip(*map(problem.evaluation, sets.values()), strict=True)
    net = build(training.network, width, problem.y.shape[1])
    expansion = BuiltInExpansion(net, problem.x, problem.y, np.concatenate(inputs), training.ridge)
    signals, found, start = arrays.stack([*map(dict, expansion.members(ensemble.seed, range(ensemble.members)))]), {}, 0
    for key, x, about in zip(sets, inputs, known, strict=True):
        part = slice(start, start := start + len(x))
        own = {name: values[:, part] for name, values in signals.items()}
        found[key] = vars(ExpandedPredictions(own, expansion.mean[part], **vars(about)))
    return found
