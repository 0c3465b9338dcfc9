"""Members trained by gradient descent, with their linear twins."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import jax
import numpy as np

from predvar.ensembles import linear
from predvar.ensembles.constructions import CONSTRUCTIONS, PLAIN, Construction, Draw
from predvar.ensembles.descent import NetworkDescent
from predvar.ensembles.monitor import Monitor
from predvar.ensembles.span import Projected, Span
from predvar.ensembles.twins import PairedMember
from predvar.kernels import infinite
from predvar.kernels.layerwise import LayerwiseKernel
from predvar.kernels.solvers import PseudoInverse
from predvar.models.networks import Network, build
from predvar.settings.data import Points
from predvar.settings.gd import GdTraining
from predvar.settings.members import EnsembleSpec, TrainSpec
from predvar.stages.problems import Problem
from predvar.stages.results import FINER, GdMember, TrainedPredictions, Tree
from predvar.stages.task import Task
from predvar.stages.trainers.checkpoints import Trainings
from predvar.stages.trainers.reference import once
from predvar.store import arrays


class Trained(NamedTuple):
    weights: Tree
    losses: np.ndarray


class PairedMembers:
    """Gives the members of one ensemble at one width, which share all that they can."""

    def __init__(self, net: Network, x_train: np.ndarray, training: GdTraining, seed: int) -> None:
        self.net, self.x_train, self.seed, self.shared_draws = net, x_train, seed, training.shared_draws
        self.constructions = [CONSTRUCTIONS[name] for name in training.constructions]
        self.span = Span(x_train) if Span.saves_work(net, x_train) else None
        self._last: PairedMember | None = None

    def __call__(self, member: int) -> PairedMember:
        self._last = PairedMember(
            self.net, self.x_train, self.seed, member, self.constructions, self.span, self._last, self.shared_draws
        )
        return self._last

    def points(self, x: np.ndarray) -> np.ndarray | Projected:
        """As the members take them."""
        return self.span.project(x) if self.span else x


def train(spec: TrainSpec, task: Task) -> Tree:
    training = spec.training
    assert isinstance(training, GdTraining)
    problem, trainings = Problem(task, spec.data), Trainings(spec, task, "descent.step_size")
    net = build(training.network, spec.width, problem.y.shape[1])
    members = PairedMembers(net, problem.x, training, spec.seed)
    inputs = members.span.x if members.span else problem.x
    ntk = once(task, infinite.kernels, net, problem.x, problem.x)[1]
    descent = NetworkDescent(net, inputs, training.descent, ntk)
    runs = {construction.model("gd"): (construction, descent) for construction in members.constructions}
    if training.finer:
        runs[FINER] = PLAIN, NetworkDescent(net, inputs, training.finer, ntk)
    reference = PseudoInverse(ntk)
    x = problem.evaluation(spec.evaluate)[0] if spec.evaluate else None
    at = None if x is None else members.points(x)
    cross = infinite.kernels(net, x, problem.x)[1] if training.expand and x is not None else None

    def fit(paired: PairedMember, construction: Construction, descent: NetworkDescent, monitor: Monitor) -> Tree:
        return Trained(*paired.train(construction, descent, problem.y, monitor))._asdict()

    def train_member(member: int) -> Tree:
        paired, last = members(member), members.constructions[-1]
        fits = {model: Trained(**trainings.train(model, partial(fit, paired, *run))) for model, run in runs.items()}
        weights, twins = {model: fit.weights for model, fit in fits.items()}, paired.fit_twins(problem.y, reference)
        kept = GdMember(
            losses={model: fit.losses for model, fit in fits.items()},
            final_loss={model: fit.losses[-1] for model, fit in fits.items()},
            unconverged={model: fit.losses[-1] >= runs[model][1].spec.tolerance for model, fit in fits.items()},
            drift=paired.kernel_drift(last, weights[last.model("gd")]) if training.drift else None,
        )
        if at is None:
            # Weights are most of what a run writes. Rounding them moves a prediction by about 1e-7 of its size.
            rounded = jax.tree.map(lambda w: w.astype(np.float32), weights)
            return vars(replace(kept, weights=rounded, twins=twins))
        predictions = paired.predict(weights, twins, at)
        if training.finer:
            predictions[FINER] = paired.initial[Draw.MEMBER].evaluate(weights[FINER], at)
        if x is not None and cross is not None:
            kernel = LayerwiseKernel(net, paired.initial[Draw.MEMBER].drawn, problem.x)
            solved = linear.fit(kernel, reference, problem.y, expand=True)
            kept = replace(kept, signals=linear.predict(kernel, solved, x, cross), deficient=solved.deficient)
        return vars(replace(kept, predictions=predictions))

    return trainings.block(train_member)


def predict(ensemble: EnsembleSpec, points: Points, task: Task) -> Tree:
    training, (width,) = ensemble.training, ensemble.widths
    assert isinstance(training, GdTraining)
    problem = Problem(task, ensemble.data)
    x, known = problem.evaluation(points)
    net = build(training.network, width, problem.y.shape[1])
    members = PairedMembers(net, problem.x, training, ensemble.seed)
    at, outputs, unconverged, losses = members.points(x), [], [], []
    for block in ensemble.blocks:
        for member in block.indices:
            stored = GdMember(**arrays.load(task.input(block.file), str(member)))
            outputs.append(members(member).predict(stored.weights, stored.twins, at))
            unconverged.append(stored.unconverged)
            losses.append(stored.final_loss)
    gp = once(task, infinite.posterior_variance, net, problem.x, x)
    return vars(
        TrainedPredictions(arrays.stack(outputs), arrays.stack(unconverged), arrays.stack(losses), gp, **vars(known))
    )
