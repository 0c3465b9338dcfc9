"""Every linear member of an experiment, on one evaluation set."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from predvar.ensembles import linear
from predvar.kernels import infinite
from predvar.kernels.layerwise import LayerwiseKernel
from predvar.kernels.solvers import PseudoInverse
from predvar.models.networks import build
from predvar.models.weights import draw
from predvar.stages import arrays, predictions
from predvar.stages.problems import Problem, blocks, members
from predvar.stages.task import Task


def run(task: Task) -> None:
    predictions.save(task, _ensemble)


def _ensemble(task: Task, name: str, spec: Mapping[str, Any]) -> dict[str, Any]:
    problem = Problem(task, spec["data"])
    x, result = problem.evaluation(task.settings["evaluate"])
    nets = {width: build(spec["network"], width, problem.y.shape[1]) for width in spec["widths"]}
    signals = {width: {"deficient": np.zeros(spec["members"], bool)} for width in nets}
    # The infinite-width kernels are the same for every width.
    any_net, limit = nets[spec["widths"][0]], np.empty(len(x))
    nngp, ntk = infinite.kernels(any_net, problem.x, problem.x)
    inverse = PseudoInverse(ntk)

    for part in linear.chunks(len(x), len(problem.x)):
        nngp_cross, cross = infinite.kernels(any_net, x[part], problem.x)
        prior = infinite.prior_variance(any_net, x[part])
        limit[part] = linear.infinite_width_variance(prior, nngp_cross, nngp, cross @ inverse.matrix)
        for width, net in nets.items():
            for index, member in _solved(task, name, width):
                kernel = LayerwiseKernel(net, draw(net, x.shape[1:], task.settings["seed"], index), problem.x)
                stored = signals[width]
                stored["deficient"][index] = member.deficient
                for signal, values in linear.predict(kernel, member, x[part], cross).items():
                    if signal not in stored:
                        stored[signal] = np.empty((spec["members"], len(x), net.outputs))
                    stored[signal][index, part] = values
    return {**result, "limit": limit, **{f"h{width}": signals[width] for width in nets}}


def _solved(task: Task, name: str, width: int) -> Iterator[tuple[int, linear.Member]]:
    for block in blocks(task.settings, name, width):
        stored = arrays.load(task.input(block["file"]))
        for row, index in enumerate(members(block)):
            yield index, linear.Member(**{field: values[row] for field, values in stored.items()})
