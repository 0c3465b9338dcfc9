"""The distance of `lin_c` from the infinite-width mean, which is `lin_a - a0`, against width."""

import numpy as np
from predvar.experiments.mean_shift.settings import SHRINKS

from predvar.analysis.claims import evidence_key
from predvar.analysis.estimates import mean
from predvar.analysis.predictions import by_name
from predvar.analysis.slopes import slope
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Results, Table


def tabulate(spec: TableSpec, results: Results) -> Table:
    rows, evidence = [], {}
    # A `sweep` gives several ensembles.
    for name, ensemble in spec.ensembles.items():
        shifts = {}
        for width, members in zip(ensemble.widths, results[name], strict=True):
            signals = by_name(members)
            shifts[width] = mean(np.abs(signals["lin_c"] - signals["lin_a"] + signals["a0"]).mean(axis=(1, 2)))
            rows.append({"ensemble": name, "width": width, "value": shifts[width].value, "se": shifts[width].se})
        evidence[evidence_key(SHRINKS, name)] = slope(ensemble.widths, list(shifts.values())).evidence
    return Table(rows, evidence)
