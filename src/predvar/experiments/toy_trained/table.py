"""Variance maps of trained ensembles and of their linear twins, by plain sample variances on both sides."""

from predvar.analysis.decomposition import variance_shares
from predvar.experiments.shared import maps
from predvar.settings.members import TableSpec
from predvar.stages import results
from predvar.stages.decompose import Table
from predvar.stages.task import Task
from predvar.store import arrays


def tabulate(spec: TableSpec, task: Task) -> Table:
    (ensemble,) = spec.ensembles.values()
    members = results.gd_members(task, ensemble, ensemble.widths[0])
    rows = list(maps.target_rows(ensemble))
    for model, values in arrays.stack([member.predictions for member in members]).items():
        rows += maps.map_rows(spec, model, variance_shares(values))
    missed = results.unconverged(members)
    return Table([row | {"members": len(members), "unconverged": missed.get(row["model"], 0)} for row in rows])
