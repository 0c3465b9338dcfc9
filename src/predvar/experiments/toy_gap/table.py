"""The mean and variance of each ensemble along the line, and its first few members."""

import numpy as np

from predvar.analysis.decomposition import variance_shares
from predvar.analysis.estimates import mean
from predvar.analysis.predictions import by_name, unconverged
from predvar.data import toy
from predvar.settings.data import Line
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Results, Row, Table

SHOWN_MEMBERS = 8


def tabulate(spec: TableSpec, results: Results) -> Table:
    assert isinstance(spec.evaluate, Line)
    ((name, ensemble),) = spec.ensembles.items()
    (members,) = results[name]
    missed, rows = unconverged(members), list[Row]()

    def add(model: str, curve: str, x: float, value: float, se: float = 0.0) -> None:
        counts = {"members": ensemble.members, "unconverged": missed.get(model, 0)}
        rows.append({"model": model, "curve": curve, "x": round(x, 12) + 0.0, "value": value, "se": se} | counts)

    for x, target in np.hstack(toy.training_set("gap")):
        add("target", "target", x, target)
    line = toy.evaluation_points(spec.evaluate)[:, 0]
    for model, values in by_name(members).items():
        for curve, shares in (("mean", values[..., 0]), ("variance", variance_shares(values))):
            for x, estimate in zip(line, map(mean, shares.T), strict=True):
                add(model, curve, x, estimate.value, estimate.se)
        for index, member in enumerate(values[:SHOWN_MEMBERS, :, 0]):
            for x, value in zip(line, member, strict=True):
                add(model, f"member {index}", x, value)
    return Table(rows)
