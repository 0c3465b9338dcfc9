"""Classifiers trained by SGD. Their weights are kept, and under the cross-entropy they predict class probabilities."""

from functools import partial

import numpy as np
from scipy.special import softmax

from predvar.ensembles import sgd
from predvar.ensembles.constructions import CONSTRUCTIONS, Construction, Draw, draws
from predvar.ensembles.monitor import Monitor
from predvar.models.classifiers import build
from predvar.settings.data import Points
from predvar.settings.members import EnsembleSpec, TrainSpec
from predvar.settings.sgd import SgdTraining
from predvar.stages.problems import Problem
from predvar.stages.results import TrainedPredictions, Tree
from predvar.stages.task import Task
from predvar.stages.trainers.checkpoints import Trainings
from predvar.store import arrays


def train(spec: TrainSpec, task: Task) -> Tree:
    training = spec.training
    assert isinstance(training, SgdTraining)
    problem = Problem(task, spec.data, np.dtype(training.sgd.precision).type)
    constructions = [CONSTRUCTIONS[name] for name in training.constructions]
    model, trainings = build(training.network, spec.width, problem.classes), Trainings(spec, task, "sgd.learning_rate")
    shared: dict[int, np.ndarray] = {}

    def fit(member: int, construction: Construction, memory: sgd.Memory, monitor: Monitor) -> Tree:
        initial = draws(partial(model.draw, problem.x.shape[1:], spec.seed), member, [construction])
        learned, losses = sgd.train(
            model, construction, initial, problem.x, problem.labels, training.sgd, spec.seed, member, monitor, memory
        )
        last_epoch = losses[-len(losses) // training.sgd.epochs :]
        return learned._asdict() | {"losses": losses, "final_loss": last_epoch.mean()}

    def train_member(member: int) -> Tree:
        models = {construction.model("sgd"): construction for construction in constructions}
        memory: sgd.Memory = {Draw.MEMBER: {}, Draw.SHARED: shared if training.sgd.shared_batches else {}}
        return {name: trainings.train(name, partial(fit, member, each, memory)) for name, each in models.items()}

    return trainings.block(train_member)


def predict(ensemble: EnsembleSpec, points: Points, task: Task) -> Tree:
    training, (width,) = ensemble.training, ensemble.widths
    assert isinstance(training, SgdTraining)
    problem = Problem(task, ensemble.data, np.dtype(training.sgd.precision).type)
    constructions = [CONSTRUCTIONS[name] for name in training.constructions]
    x, known = problem.evaluation(points)
    model, outputs, losses = build(training.network, width, problem.classes), [], []
    untrained_logits: dict[str, np.ndarray] = {}
    for block in ensemble.blocks:
        for member in block.indices:
            initial = draws(partial(model.draw, x.shape[1:], ensemble.seed), member, constructions)
            untrained_logits = {name: each for name, each in untrained_logits.items() if name == Draw.SHARED}
            predictions, loss = {}, {}
            for construction in constructions:
                name = construction.model("sgd")
                stored = arrays.load(task.input(block.file), f"{member}/{name}")
                loss[name] = stored["final_loss"]
                untrained, frozen = sgd.start(construction, initial)
                # A model without batch norm has stored no statistics.
                learned = untrained._replace(**{part: stored[part] for part in untrained._fields if part in stored})
                logits = sgd.logits(model, construction, learned, frozen, x, untrained_logits).astype(np.float64)
                predictions[name] = softmax(logits, axis=-1) if training.gives_probabilities else logits
            outputs.append(predictions)
            losses.append(loss)
    return vars(TrainedPredictions(arrays.stack(outputs), loss=arrays.stack(losses), **vars(known)))
