"""Train one block of an ensemble's members at one width."""

from collections.abc import Sequence
from pathlib import Path

from predvar.settings.members import TrainSpec
from predvar.stages.files import Inputs, Workspace
from predvar.stages.kernel_cache import KernelCache
from predvar.stages.problems import Problem, reader
from predvar.store import arrays, curves


def run(spec: TrainSpec, inputs: Inputs, outputs: Sequence[Path], workspace: Workspace) -> curves.Curves:
    """Returns the members' loss curves as the job's record keeps them."""
    problem = Problem(reader(inputs), spec.data, spec.training.input_precision)
    kept = workspace.variant.train(spec, problem, KernelCache(workspace), workspace)
    arrays.save(outputs[0], kept.tree, version=kept.version)
    return curves.of_block(kept.losses)
