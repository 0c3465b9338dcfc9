"""Kernel drift, the gap to the linear twin and the twin error against width."""

import numpy as np

from predvar.analysis.claims import evidence_key
from predvar.analysis.decomposition import variance_shares
from predvar.analysis.estimates import Estimate, mean, of_means
from predvar.analysis.slopes import slope
from predvar.experiments.survival.claims import KERNEL_DRIFT, LINEAR_GAP, SURVIVAL
from predvar.specs.members import TableSpec
from predvar.stages import results
from predvar.stages.decompose import Row, Table
from predvar.stages.task import Task
from predvar.store import arrays


def measures(members: list[results.GdMember]) -> dict[str, Estimate]:
    """The twin error is sqrt(mean V[gd_c - lin_c] / mean V[lin_c]), with means over points."""
    predictions = arrays.stack([member.predictions for member in members])
    gap = predictions["gd_c"] - predictions["lin_c"]
    spreads = [variance_shares(values).mean(axis=1) for values in (gap, predictions["lin_c"])]
    return {
        "kernel_drift": mean(np.array([member.drift for member in members])),
        "linear_gap": mean(np.abs(gap).mean(axis=(1, 2))),
        "twin_error": of_means(lambda a, b: np.sqrt(a / b), *spreads),
    }


def tabulate(spec: TableSpec, task: Task) -> Table:
    rows: list[Row] = []
    evidence: dict[str, Estimate] = {}
    for name, ensemble in spec.ensembles.items():
        members = [results.gd_members(task, ensemble, width) for width in ensemble.widths]
        by_width = [measures(group) for group in members]
        for quantity, claim in {"kernel_drift": KERNEL_DRIFT, "linear_gap": LINEAR_GAP, "twin_error": SURVIVAL}.items():
            estimates = [found[quantity] for found in by_width]
            fit = slope(ensemble.widths, estimates)
            rows += [
                {
                    "ensemble": name,
                    "quantity": quantity,
                    "width": width,
                    "value": estimate.value,
                    "se": estimate.se,
                    **fit.columns(),
                    "members": len(group),
                    "unconverged": sum(bool(member.unconverged["gd_c"]) for member in group),
                }
                for width, estimate, group in zip(ensemble.widths, estimates, members, strict=True)
            ]
            evidence[evidence_key(claim, name)] = estimates[-1] if claim is SURVIVAL else fit.evidence
    return Table(rows, evidence)
