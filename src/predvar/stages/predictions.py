"""The file of a predict job: a branch for each of an experiment's ensembles."""

from collections.abc import Callable, Mapping
from typing import Any

from predvar.stages import arrays
from predvar.stages.task import Task


def save(task: Task, predict: Callable[[Task, str, Mapping[str, Any]], dict[str, Any]]) -> None:
    """Write `predict(task, name, settings)` for each of the experiment's ensembles."""
    found = {name: predict(task, name, spec) for name, spec in task.settings["ensembles"].items()}
    arrays.save(task.outputs[0], {"ensembles": found})


def load(task: Task, ensemble: str, evaluation: str = "test") -> dict[str, Any]:
    """What the predict job of one evaluation set holds of one ensemble."""
    return arrays.load(task.input(task.settings["predictions"][evaluation]), f"ensembles/{ensemble}")
