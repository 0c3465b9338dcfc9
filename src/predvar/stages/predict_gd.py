"""The stored gradient-descent members of an experiment, and their twins, on one evaluation set."""

from collections.abc import Mapping
from typing import Any

from predvar.ensembles.constructions import CONSTRUCTIONS
from predvar.ensembles.twins import PairedMember
from predvar.models.networks import build
from predvar.stages import arrays, predictions
from predvar.stages.problems import Problem, blocks, members
from predvar.stages.task import Task


def run(task: Task) -> None:
    predictions.save(task, _ensemble)


def _ensemble(task: Task, name: str, spec: Mapping[str, Any]) -> dict[str, Any]:
    problem = Problem(task, spec["data"])
    x, known = problem.evaluation(task.settings["evaluate"])
    net = build(spec["network"], spec["widths"][0], problem.y.shape[1])
    outputs, unconverged = [], []
    for block in blocks(task.settings, name, net.width):
        for member in members(block):
            stored = arrays.load(task.input(block["file"]), str(member))
            weights = {suffix: stored["weights"][f"gd{suffix}"] for suffix in CONSTRUCTIONS}
            twins = {suffix: stored["twins"][f"lin{suffix}"] for suffix in CONSTRUCTIONS}
            paired = PairedMember(net, problem.x, task.settings["seed"], member, list(CONSTRUCTIONS))
            outputs.append(paired.predict(weights, twins, x))
            unconverged.append(stored["unconverged"])
    return {**known, "predictions": arrays.stack(outputs), "unconverged": arrays.stack(unconverged)}
