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
    missed = results.unconverged(members)
    rows = [row | {"members": len(members), "unconverged": 0} for row in maps.target_rows(ensemble)]
    for model, values in arrays.stack([member.predictions for member in members]).items():
        shares = variance_shares(values)
        own = [*maps.map_rows(spec, model, shares), *maps.cut_rows(spec, model, shares)]
        rows += [row | {"members": len(members), "unconverged": missed.get(model, 0)} for row in own]
    return Table(rows)
