"""Solve a block of linear members. Only their coefficients are kept; weights are redrawn from the seed."""

from predvar.ensembles import linear
from predvar.kernels import infinite
from predvar.kernels.layerwise import LayerwiseKernel
from predvar.kernels.solvers import PseudoInverse
from predvar.models.networks import build
from predvar.models.weights import draw
from predvar.stages import arrays
from predvar.stages.problems import Problem, members
from predvar.stages.task import Task


def run(task: Task) -> None:
    settings = task.settings
    problem = Problem(task, settings["data"])
    net = build(settings["network"], settings["width"], problem.y.shape[1])
    reference = PseudoInverse(infinite.kernels(net, problem.x, problem.x)[1])
    solved = []
    for member in members(settings):
        kernel = LayerwiseKernel(net, draw(net, problem.x.shape[1:], settings["seed"], member), problem.x)
        solved.append(linear.fit(kernel, reference, problem.y, settings["expand"])._asdict())
    arrays.save(task.outputs[0], arrays.stack(solved))
