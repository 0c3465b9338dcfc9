"""Evaluate all of an experiment's members on its test points, if it has no OOD sets."""

from collections.abc import Sequence
from pathlib import Path

from predvar.settings.members import PredictSpec
from predvar.stages.files import Inputs, Workspace
from predvar.stages.kernel_cache import KernelCache
from predvar.stages.problems import Problem, reader
from predvar.store import predictions


def run(spec: PredictSpec, inputs: Inputs, outputs: Sequence[Path], workspace: Workspace) -> None:
    sets, kernels, groups = reader(inputs), KernelCache(workspace), {}
    for name, ensemble in spec.ensembles.items():
        problem = Problem(sets, ensemble.data, ensemble.training.input_precision)
        by_width = workspace.variant.predict(ensemble, problem, {"test": spec.evaluate}, kernels, inputs)
        groups[f"ensembles/{name}"] = list(by_width)
    predictions.save(outputs[0], groups)
