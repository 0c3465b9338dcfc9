"""Train one block of an ensemble's members at one width."""

from collections.abc import Sequence
from pathlib import Path

from predvar.settings.members import TrainSpec
from predvar.stages.files import Inputs, Workspace
from predvar.stages.kernel_cache import KernelCache
from predvar.stages.problems import Problem, reader
from predvar.store import arrays


def run(spec: TrainSpec, inputs: Inputs, outputs: Sequence[Path], workspace: Workspace) -> None:
    problem = Problem(reader(inputs), spec.data, spec.training.input_precision)
    tree, version = workspace.variant.train(spec, problem, KernelCache(workspace), workspace)
    arrays.save(outputs[0], tree, version=version)
