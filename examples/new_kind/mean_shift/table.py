"""The distance of `lin_c` from the infinite-width mean, which is `lin_a - a0`, against width."""

import numpy as np
from predvar.experiments.mean_shift.settings import SHRINKS

from predvar.analysis.claims import evidence_key
from predvar.analysis.estimates import mean
from predvar.analysis.slopes import slope
from predvar.settings.members import TableSpec
from predvar.stages import results
from predvar.stages.decompose import Table
from predvar.stages.task import Task


def tabulate(spec: TableSpec, task: Task) -> Table:
    rows, evidence = [], {}
    # A `sweep` gives several ensembles.
    for name, ensemble in spec.ensembles.items():
        members, shifts = results.linear(spec, task, name).widths, {}
        for width in ensemble.widths:
            signals = members[width].signals
            shifts[width] = mean(np.abs(signals["lin_c"] - signals["lin_a"] + signals["a0"]).mean(axis=(1, 2)))
            rows.append({"ensemble": name, "width": width, "value": shifts[width].value, "se": shifts[width].se})
        evidence[evidence_key(SHRINKS, name)] = slope(ensemble.widths, list(shifts.values())).evidence
    return Table(rows, evidence)
