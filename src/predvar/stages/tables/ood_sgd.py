"""OOD detection by SGD ensembles."""

from predvar.stages.tables import common, detection
from predvar.stages.task import Task


def run(task: Task) -> None:
    (name,) = task.settings["ensembles"]
    common.write(task, *detection.compare(task, name, "sgd"))
