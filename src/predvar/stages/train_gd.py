"""Train a block of members by gradient descent, and solve their linear twins.

With an `evaluate` setting the job keeps predictions; without, the trained weights.
"""

from functools import partial
from typing import Any

from predvar.ensembles.constructions import CONSTRUCTIONS
from predvar.ensembles.descent import NetworkDescent
from predvar.ensembles.monitor import Monitor
from predvar.ensembles.twins import PairedMember
from predvar.kernels import infinite
from predvar.kernels.solvers import PseudoInverse
from predvar.models.networks import build
from predvar.stages import arrays
from predvar.stages.problems import Problem
from predvar.stages.task import Task
from predvar.stages.training import Trainings


def run(task: Task) -> None:
    settings, options = task.settings, dict(task.settings["descent"])
    problem, step_size = Problem(task, settings["data"]), options.pop("step_size")
    net = build(settings["network"], settings["width"], problem.y.shape[1])
    descent, trainings = NetworkDescent(net, problem.x, **options), Trainings(task, "descent.step_size")
    reference = PseudoInverse(infinite.kernels(net, problem.x, problem.x)[1])
    suffixes = ["_c"] if settings.get("survival") else list(CONSTRUCTIONS)
    x = problem.evaluation(settings["evaluate"])[0] if "evaluate" in settings else None

    def train(paired: PairedMember, suffix: str, monitor: Monitor) -> dict[str, Any]:
        weights, losses = paired.train(suffix, descent, problem.y, step_size, monitor)
        return {"weights": weights, "losses": losses}

    def train_member(member: int) -> dict[str, Any]:
        paired = PairedMember(net, problem.x, settings["seed"], member, suffixes)
        runs = {suffix: trainings.train(f"gd{suffix}", partial(train, paired, suffix)) for suffix in suffixes}
        weights, twins = {s: runs[s]["weights"] for s in suffixes}, paired.fit_twins(problem.y, reference)
        kept: dict[str, Any] = {
            "losses": {f"gd{s}": runs[s]["losses"] for s in suffixes},
            "final_loss": {f"gd{s}": runs[s]["losses"][-1] for s in suffixes},
            "unconverged": {f"gd{s}": runs[s]["losses"][-1] >= options["tolerance"] for s in suffixes},
        }
        if x is None:
            kept |= {
                "weights": {f"gd{s}": weights[s] for s in suffixes},
                "twins": {f"lin{s}": twins[s] for s in suffixes},
            }
        else:
            kept["predictions"] = paired.predict(weights, twins, x)
        if settings.get("survival"):
            kept["drift"] = paired.kernel_drift("_c", weights["_c"])
        return kept

    arrays.save(task.outputs[0], trainings.block(train_member))
