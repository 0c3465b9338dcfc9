"""Variance maps of trained ensembles and of their linear twins, by plain sample variances on both sides."""

from predvar.analysis.decomposition import variance_shares
from predvar.analysis.predictions import by_name, unconverged
from predvar.experiments.shared import maps
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Results, Table


def tabulate(spec: TableSpec, results: Results) -> Table:
    ((name, ensemble),) = spec.ensembles.items()
    (members,) = results[name]
    missed = unconverged(members)
    rows = [row | {"members": ensemble.members, "unconverged": 0} for row in maps.target_rows(ensemble)]
    for model, values in by_name(members).items():
        shares = variance_shares(values)
        own = [*maps.map_rows(spec, model, shares), *maps.cut_rows(spec, model, shares)]
        rows += [row | {"members": ensemble.members, "unconverged": missed.get(model, 0)} for row in own]
    return Table(rows)
