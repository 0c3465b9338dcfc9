"""Linear members. Only their solved coefficients are kept; weights are drawn again from the seed."""

from collections.abc import Iterator

import numpy as np

from predvar.ensembles import linear
from predvar.kernels import infinite
from predvar.kernels.layerwise import LayerwiseKernel
from predvar.kernels.ridge import RidgedKernel, Spectrum, best_ridge, plus_diagonal
from predvar.kernels.solvers import PseudoInverse
from predvar.models.networks import Network, build, draw
from predvar.settings.data import Points
from predvar.settings.linear import LinearTraining
from predvar.settings.members import EnsembleSpec, TrainSpec
from predvar.stages.problems import Problem
from predvar.stages.results import LinearMembers, LinearPredictions, Tree
from predvar.stages.task import Task
from predvar.stages.trainers.reference import once
from predvar.store import arrays


class Reference:
    """The infinite-width kernels on the training set, with the ridge that the settings ask for."""

    def __init__(self, task: Task, net: Network, problem: Problem, training: LinearTraining) -> None:
        self.nngp, ntk = once(task, infinite.kernels, net, problem.x, problem.x)
        self.ridge = best_ridge(Spectrum(ntk, problem.y)) if training.ridge == "auto" else training.ridge
        self.rho = self.ridge * float(ntk.diagonal().mean())
        self.inverse = PseudoInverse(plus_diagonal(ntk, self.rho))


def train(spec: TrainSpec, task: Task) -> Tree:
    """Given points to evaluate, it keeps the members' signals there too, which saves drawing the weights again."""
    assert isinstance(spec.training, LinearTraining)
    problem = Problem(task, spec.data)
    net = build(spec.training.network, spec.width, problem.y.shape[1])
    reference = Reference(task, net, problem, spec.training)
    x = problem.evaluation(spec.evaluate)[0] if spec.evaluate else None
    cross = None if x is None else infinite.kernels(net, x, problem.x)[1]
    solved, signals = [], []
    for index in spec.indices:
        kernel = LayerwiseKernel(net, draw(net, problem.x.shape[1:], spec.seed, index), problem.x)
        trained = RidgedKernel(kernel, reference.rho) if reference.rho else kernel
        member = linear.fit(trained, reference.inverse, problem.y, spec.training.expand)
        solved.append(member._asdict())
        if x is not None and cross is not None:
            signals.append(linear.predict(kernel, member, x, cross))
    return {**arrays.stack(solved), "signals": arrays.stack(signals) if signals else None}


def predict(ensemble: EnsembleSpec, points: Points, task: Task) -> Tree:
    assert isinstance(ensemble.training, LinearTraining)
    problem = Problem(task, ensemble.data)
    x, known = problem.evaluation(points)
    nets = {width: build(ensemble.training.network, width, problem.y.shape[1]) for width in ensemble.widths}
    found = {width: LinearMembers({}, np.zeros(ensemble.members, bool)) for width in nets}
    # The infinite-width kernels are the same for every width.
    any_net, limit = nets[ensemble.widths[0]], np.empty(len(x))
    reference = Reference(task, any_net, problem, ensemble.training)

    for part in linear.chunks(len(x), len(problem.x)):
        nngp_cross, cross = once(task, infinite.kernels, any_net, x[part], problem.x)
        prior = infinite.prior_variance(any_net, x[part])
        limit[part] = linear.infinite_width_variance(
            prior, nngp_cross, reference.nngp, cross @ reference.inverse.matrix
        )
        for width, net in nets.items():
            signals, deficient = found[width]
            for index, member, kept in _solved(task, ensemble, width):
                deficient[index] = member.deficient
                if kept:
                    own = {signal: values[part] for signal, values in kept.items()}
                else:
                    kernel = LayerwiseKernel(net, draw(net, x.shape[1:], ensemble.seed, index), problem.x)
                    own = linear.predict(kernel, member, x[part], cross)
                for signal, values in own.items():
                    if signal not in signals:
                        signals[signal] = np.empty((ensemble.members, len(x), net.outputs))
                    signals[signal][index, part] = values
    return LinearPredictions(limit, found, reference.ridge, **vars(known)).tree()


def _solved(task: Task, ensemble: EnsembleSpec, width: int) -> Iterator[tuple[int, linear.Member, Tree]]:
    """Each member's index, its coefficients, and any signals that training kept."""
    for block in ensemble.blocks_at(width):
        stored = arrays.load(task.input(block.file))
        kept = stored.pop("signals", {})
        for row, index in enumerate(block.indices):
            member = linear.Member(**{field: values[row] for field, values in stored.items()})
            yield index, member, {signal: values[row] for signal, values in kept.items()}
