"""OOD detection by gradient-descent ensembles and their linear twins."""

from predvar.stages.tables import common, detection
from predvar.stages.task import Task


def run(task: Task) -> None:
    parts = [detection.compare(task, name, "gd") for name in task.settings["ensembles"]]
    evidence = {key: estimate for _, found in parts for key, estimate in found.items()}
    common.write(task, [row for rows, _ in parts for row in rows], evidence)
