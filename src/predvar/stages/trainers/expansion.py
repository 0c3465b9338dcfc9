"""Members to first order. They have no train jobs: the one costly step, factorising the kernel, serves them all."""

from collections.abc import Iterator, Mapping

import numpy as np
import xarray as xr

from predvar.analysis.predictions import labelled, of_linear, stacked
from predvar.ensembles.first_order import BuiltInExpansion
from predvar.ensembles.reference import Kernels
from predvar.settings.data import Points
from predvar.settings.expansion import ExpansionTraining
from predvar.settings.members import EnsembleSpec
from predvar.stages.files import Inputs
from predvar.stages.problems import Problem
from predvar.stages.trainers.networks import ntk_network


def predict(
    ensemble: EnsembleSpec, problem: Problem, sets: Mapping[str, Points], kernels: Kernels, inputs: Inputs
) -> Iterator[xr.Dataset]:
    """Most of a member's work is on the training set, so it is done once for all sets."""
    training, (width,) = ensemble.training, ensemble.widths
    assert isinstance(training, ExpansionTraining)
    points = [problem.inputs_at(each) for each in sets.values()]
    net = ntk_network(training.network, width, problem.y.shape[1])
    expansion = BuiltInExpansion(net, problem.x, problem.y, np.concatenate(points), training.ridge)
    signals = stacked(list(expansion.members(ensemble.seed, range(ensemble.members))))
    everywhere, start = labelled(of_linear(signals)).assign(mean=(("point", "output"), expansion.mean)), 0
    for key, x in zip(sets, points, strict=True):
        yield everywhere.isel(point=slice(start, start + len(x))).assign_coords(width=width, set=key)
        start += len(x)
