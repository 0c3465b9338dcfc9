"""Evaluate all of an experiment's members on its test points, if it has no OOD sets."""

from predvar.settings.members import PredictSpec
from predvar.stages.task import Task
from predvar.store import arrays


def run(spec: PredictSpec, task: Task) -> None:
    found = {name: task.variant.predict(ensemble, spec.evaluate, task) for name, ensemble in spec.ensembles.items()}
    arrays.save(task.outputs[0], {"ensembles": found})
