"""Train one block of members."""

from predvar.specs.members import TrainSpec
from predvar.stages.task import Task
from predvar.stages.trainers.interface import Trainer
from predvar.store import arrays


def run(spec: TrainSpec, task: Task) -> None:
    trainer: Trainer = task.variant
    arrays.save(task.outputs[0], trainer.train(spec, task))
