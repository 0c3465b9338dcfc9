"""Linear members. Only their solved coefficients are kept; weights are drawn again from the seed."""

from collections.abc import Iterator

import numpy as np

from predvar.ensembles import linear
from predvar.kernels import infinite
from predvar.kernels.layerwise import LayerwiseKernel
from predvar.kernels.solvers import PseudoInverse
from predvar.models.networks import build
from predvar.models.weights import draw
from predvar.specs.data import Points
from predvar.specs.members import EnsembleSpec, TrainSpec
from predvar.specs.training import LinearTraining
from predvar.stages.problems import Problem
from predvar.stages.results import LinearMembers, LinearPredictions, Tree
from predvar.stages.task import Task
from predvar.store import arrays


def train(spec: TrainSpec, task: Task) -> Tree:
    assert isinstance(spec.training, LinearTraining)
    problem = Problem(task, spec.data)
    net = build(spec.training.network, spec.width, problem.y.shape[1])
    reference = PseudoInverse(infinite.kernels(net, problem.x, problem.x)[1])
    solved = []
    for member in spec.indices:
        kernel = LayerwiseKernel(net, draw(net, problem.x.shape[1:], spec.seed, member), problem.x)
        solved.append(linear.fit(kernel, reference, problem.y, spec.training.expand)._asdict())
    return arrays.stack(solved)


def predict(ensemble: EnsembleSpec, points: Points, task: Task) -> Tree:
    assert isinstance(ensemble.training, LinearTraining)
    problem = Problem(task, ensemble.data)
    x, known = problem.evaluation(points)
    nets = {width: build(ensemble.training.network, width, problem.y.shape[1]) for width in ensemble.widths}
    found = {width: LinearMembers({}, np.zeros(ensemble.members, bool)) for width in nets}
    # The infinite-width kernels are the same for every width.
    any_net, limit = nets[ensemble.widths[0]], np.empty(len(x))
    nngp, ntk = infinite.kernels(any_net, problem.x, problem.x)
    inverse = PseudoInverse(ntk)

    for part in linear.chunks(len(x), len(problem.x)):
        nngp_cross, cross = infinite.kernels(any_net, x[part], problem.x)
        prior = infinite.prior_variance(any_net, x[part])
        limit[part] = linear.infinite_width_variance(prior, nngp_cross, nngp, cross @ inverse.matrix)
        for width, net in nets.items():
            signals, deficient = found[width]
            for index, member in _solved(task, ensemble, width):
                kernel = LayerwiseKernel(net, draw(net, x.shape[1:], ensemble.seed, index), problem.x)
                deficient[index] = member.deficient
                for signal, values in linear.predict(kernel, member, x[part], cross).items():
                    if signal not in signals:
                        signals[signal] = np.empty((ensemble.members, len(x), net.outputs))
                    signals[signal][index, part] = values
    return LinearPredictions(limit, found, **vars(known)).tree()


def _solved(task: Task, ensemble: EnsembleSpec, width: int) -> Iterator[tuple[int, linear.Member]]:
    for block in ensemble.blocks_at(width):
        stored = arrays.load(task.input(block.file))
        for row, index in enumerate(block.indices):
            yield index, linear.Member(**{field: values[row] for field, values in stored.items()})
