"""Linear members. Only their solved coefficients are kept; weights are drawn again from the seed."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from predvar.analysis.predictions import labelled, of_linear, stacked
from predvar.ensembles import linear
from predvar.ensembles.reference import Kernels, ReferenceKernel
from predvar.kernels import infinite
from predvar.kernels.layerwise import LayerwiseKernel
from predvar.kernels.ridge import RidgedKernel
from predvar.models.networks import draw
from predvar.settings.data import Points
from predvar.settings.linear import LinearTraining
from predvar.settings.members import EnsembleSpec, TrainSpec
from predvar.stages.files import Inputs, Workspace
from predvar.stages.problems import Problem
from predvar.stages.trainers import Kept
from predvar.stages.trainers.networks import ntk_network
from predvar.store import arrays

if TYPE_CHECKING:
    import xarray as xr

Signals = dict[str, np.ndarray]


def train(spec: TrainSpec, problem: Problem, kernels: Kernels, workspace: Workspace) -> Kept:
    """Given points to evaluate, the block keeps its signals there too, which saves drawing the weights again."""
    assert isinstance(spec.training, LinearTraining)
    net = ntk_network(spec.training.network, spec.width, problem.y.shape[1])
    reference = ReferenceKernel(net, problem.x, problem.y, spec.training.ridge, kernels)
    x = problem.inputs_at(spec.evaluate) if spec.evaluate else None
    cross = None if x is None else infinite.kernels(net, x, problem.x)[1]
    solved, signals = [], []
    for index in spec.indices:
        kernel = LayerwiseKernel(net, draw(net, problem.x.shape[1:], spec.seed, index), problem.x)
        trained = RidgedKernel(kernel, reference.rho) if reference.rho else kernel
        member = linear.fit(trained, reference.inverse, problem.y, spec.training.expand)
        solved.append(member._asdict())
        if x is not None and cross is not None:
            signals.append(linear.predict(kernel, member, x, cross))
    return Kept({**stacked(solved), "signals": stacked(signals) if signals else None})


def predict(
    ensemble: EnsembleSpec, problem: Problem, sets: Mapping[str, Points], kernels: Kernels, inputs: Inputs
) -> Iterator["xr.Dataset"]:
    training = ensemble.training
    assert isinstance(training, LinearTraining)
    nets = {width: ntk_network(training.network, width, problem.y.shape[1]) for width in ensemble.widths}
    # The infinite-width kernels are the same for every width.
    reference = ReferenceKernel(nets[ensemble.widths[0]], problem.x, problem.y, training.ridge, kernels)
    for key, points in sets.items():
        x = problem.inputs_at(points)
        signals: dict[int, Signals] = {width: {} for width in nets}
        deficient = {width: np.zeros(ensemble.members, bool) for width in nets}
        for part, _, cross in reference.in_chunks(x):
            for width, net in nets.items():
                for index, member, kept in _solved(inputs, ensemble, width):
                    deficient[width][index] = member.deficient
                    if kept:
                        of_member = {name: values[part] for name, values in kept.items()}
                    else:
                        kernel = LayerwiseKernel(net, draw(net, x.shape[1:], ensemble.seed, index), problem.x)
                        of_member = linear.predict(kernel, member, x[part], cross)
                    for name, values in of_member.items():
                        if name not in signals[width]:
                            signals[width][name] = np.zeros((ensemble.members, len(x), net.outputs))
                        signals[width][name][index, part] = values
        for width in nets:
            predictions = labelled(
                of_linear(signals.pop(width)), rank_deficient=deficient[width], ridge=reference.ridge
            )
            yield predictions.assign_coords(width=width, set=key)


def _solved(inputs: Inputs, ensemble: EnsembleSpec, width: int) -> Iterator[tuple[int, linear.Member, Signals]]:
    """Each member's index, its coefficients, and any signals that training kept."""
    for block in ensemble.blocks_at(width):
        stored = arrays.load(inputs[block.file])
        kept = stored.pop("signals", {})
        for row, index in enumerate(block.indices):
            member = linear.Member(**{field: values[row] for field, values in stored.items()})
            yield index, member, {name: values[row] for name, values in kept.items()}
