"""Variance maps of trained ensembles and of their linear twins, by plain sample variances on both sides."""

from predvar.analysis.decomposition import variance_shares
from predvar.stages import arrays
from predvar.stages.tables import common
from predvar.stages.task import Task


def run(task: Task) -> None:
    ((name, spec),) = task.settings["ensembles"].items()
    members = common.trained(task, name, spec["widths"][0])
    unconverged = arrays.stack([member["unconverged"] for member in members])
    rows = list(common.target_rows())
    for model, values in arrays.stack([member["predictions"] for member in members]).items():
        rows += common.map_rows(task, model, variance_shares(values))
    missed = {model: int(flags.sum()) for model, flags in unconverged.items()}
    common.write(
        task, [row | {"members": len(members), "unconverged": missed.get(row["model"], 0)} for row in rows], {}
    )
