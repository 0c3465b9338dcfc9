"""Networks trained by SGD. Their weights are kept, and under the cross-entropy they predict class probabilities."""

from functools import partial

import jax
import numpy as np
from scipy.special import softmax

from predvar.ensembles import sgd
from predvar.ensembles.constructions import CONSTRUCTIONS, Construction, Draw, draws
from predvar.ensembles.monitor import Monitor
from predvar.ensembles.optimisers import with_rate
from predvar.ensembles.span import Span
from predvar.models.classifiers import NtkNetwork, build
from predvar.settings.data import Points, Subset, ToySet
from predvar.settings.members import EnsembleSpec, TrainSpec
from predvar.settings.sgd import SgdTraining
from predvar.stages.problems import Problem
from predvar.stages.results import ByModel, TrainedPredictions, Tree
from predvar.stages.task import Task
from predvar.stages.trainers.checkpoints import Trainings
from predvar.store import arrays


class Setup:
    """What the members of one ensemble share."""

    def __init__(self, task: Task, data: Subset | ToySet, training: SgdTraining, width: int, seed: int) -> None:
        self.problem = problem = Problem(task, data, np.dtype(training.sgd.precision).type)
        # A network in the NTK parametrisation has one output for two classes, as under gradient descent.
        self.y = np.eye(problem.classes)[problem.labels] if problem.classes and not training.network.ntk else problem.y
        self.model = model = build(training.network, width, self.y.shape[1])
        self.constructions = [CONSTRUCTIONS[name] for name in training.constructions]
        self.draw = partial(model.draw, problem.x.shape[1:], seed)
        reduces = isinstance(model, NtkNetwork) and training.stays_in_span and Span.saves_work(model.net, problem.x)
        self.span = Span(problem.x.astype(np.float64)) if reduces else None

    def reduced(self, index: int) -> Tree:
        """A draw as it is trained."""
        drawn = self.draw(index)
        if self.span:
            drawn["params"] = self.span.reduce({name: w.astype(np.float64) for name, w in drawn["params"].items()})
        return drawn


def train(spec: TrainSpec, task: Task) -> Tree:
    training = spec.training
    assert isinstance(training, SgdTraining)
    setup = Setup(task, spec.data, training, spec.width, spec.seed)
    recipe, trainings = (
        with_rate(training.sgd, setup.model, setup.problem.x),
        Trainings(spec, task, "sgd.learning_rate"),
    )
    x = setup.span.x.astype(recipe.precision) if setup.span else setup.problem.x
    shared: dict[int, np.ndarray] = {}

    def fit(member: int, construction: Construction, memory: sgd.Memory, monitor: Monitor) -> Tree:
        initial = draws(setup.reduced, member, [construction])
        found = sgd.train(setup.model, construction, initial, x, setup.y, recipe, spec.seed, member, monitor, memory)
        # Weights are most of what a run writes. Rounding them moves a prediction by about 1e-7 of its size.
        params = jax.tree.map(lambda w: w.astype(np.float32), found.learned.params)
        return found.learned._replace(params=params)._asdict() | {"losses": found.losses, "final_loss": found.loss}

    def train_member(member: int) -> Tree:
        models = {construction.model("sgd"): construction for construction in setup.constructions}
        memory: sgd.Memory = {Draw.MEMBER: {}, Draw.SHARED: shared if recipe.shared_batches else {}}
        return {name: trainings.train(name, partial(fit, member, each, memory)) for name, each in models.items()}

    return trainings.block(train_member)


def predict(ensemble: EnsembleSpec, points: Points, task: Task) -> Tree:
    training, (width,) = ensemble.training, ensemble.widths
    assert isinstance(training, SgdTraining)
    setup, outputs, losses = Setup(task, ensemble.data, training, width, ensemble.seed), [], []
    x, known = setup.problem.evaluation(points)
    untrained_logits: dict[str, np.ndarray] = {}
    for block in ensemble.blocks:
        for member in block.indices:
            initial = draws(setup.draw, member, setup.constructions)
            untrained_logits = {name: each for name, each in untrained_logits.items() if name == Draw.SHARED}
            predictions, loss = dict[str, np.ndarray](), {}
            for construction in setup.constructions:
                name = construction.model("sgd")
                stored = arrays.load(task.input(block.file), f"{member}/{name}")
                loss[name] = stored["final_loss"]
                untrained, frozen = sgd.start(construction, initial)
                if setup.span:
                    stored["params"] = setup.span.restore(untrained.params, stored["params"])
                # A model without batch norm has stored no statistics.
                learned = untrained._replace(**{part: stored[part] for part in untrained._fields if part in stored})
                logits = sgd.logits(setup.model, construction, learned, frozen, x, untrained_logits)
                predictions |= _predictions(training, construction, logits.astype(np.float64))
            outputs.append(predictions)
            losses.append(loss)
    final, tolerance = arrays.stack(losses), training.sgd.stops_at
    unconverged = {name: loss >= tolerance for name, loss in final.items()} if tolerance else {}
    return vars(TrainedPredictions(arrays.stack(outputs), unconverged, final, **vars(known)))


def _predictions(training: SgdTraining, construction: Construction, outputs: np.ndarray) -> ByModel:
    if not training.gives_probabilities:
        return {construction.model("sgd"): outputs}
    logits = sgd.two_sided(outputs)
    found = {construction.model("sgd"): softmax(logits, axis=-1)}
    if training.logits:
        found[construction.model("logits")] = logits - logits.mean(axis=-1, keepdims=True)
    return found
