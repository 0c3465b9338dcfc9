"""Train a block of members by SGD, and keep their weights."""

from functools import partial
from typing import Any

import numpy as np

from predvar.ensembles import sgd
from predvar.ensembles.constructions import CONSTRUCTIONS, draws
from predvar.ensembles.monitor import Monitor
from predvar.models import classifiers
from predvar.stages import arrays
from predvar.stages.problems import Problem
from predvar.stages.task import Task
from predvar.stages.training import Trainings


def run(task: Task) -> None:
    settings = task.settings
    problem, recipe = Problem(task, settings["data"], np.float32), sgd.Recipe(**settings["sgd"])
    model = classifiers.build(settings["network"], settings["width"], problem.classes)
    trainings = Trainings(task, "sgd.learning_rate")

    def train(member: int, suffix: str, monitor: Monitor) -> dict[str, Any]:
        initial = draws(partial(classifiers.draw, model, problem.x.shape[1:], settings["seed"]), member, [suffix])
        learned, losses = sgd.train(
            model, suffix, initial, problem.x, problem.labels, recipe, settings["seed"], member, monitor
        )
        last_epoch = losses[-len(losses) // recipe.epochs :]
        return learned._asdict() | {"losses": losses, "final_loss": last_epoch.mean()}

    def train_member(member: int) -> dict[str, Any]:
        return {f"sgd{s}": trainings.train(f"sgd{s}", partial(train, member, s)) for s in CONSTRUCTIONS}

    arrays.save(task.outputs[0], trainings.block(train_member))
