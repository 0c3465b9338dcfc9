"""Train one block of members."""

from predvar.settings.members import TrainSpec
from predvar.stages.task import Task
from predvar.store import arrays


def run(spec: TrainSpec, task: Task) -> None:
    arrays.save(task.outputs[0], task.variant.train(spec, task))
