"""Kernel drift, the gap to the linear twin and the twin error against width."""

from typing import Any

import numpy as np

from predvar.analysis.claims import evidence_key
from predvar.analysis.decomposition import variance_shares
from predvar.analysis.estimates import Estimate, mean, of_means
from predvar.analysis.slopes import slope
from predvar.stages import arrays
from predvar.stages.tables import common
from predvar.stages.task import Task


def measures(members: list[dict[str, Any]]) -> dict[str, Estimate]:
    """The twin error is sqrt(mean V[gd_c - lin_c] / mean V[lin_c]), with means over points."""
    predictions = arrays.stack([member["predictions"] for member in members])
    gap = predictions["gd_c"] - predictions["lin_c"]
    spreads = [variance_shares(values).mean(axis=1) for values in (gap, predictions["lin_c"])]
    return {
        "kernel_drift": mean(np.array([member["drift"] for member in members])),
        "linear_gap": mean(np.abs(gap).mean(axis=(1, 2))),
        "twin_error": of_means(lambda a, b: np.sqrt(a / b), *spreads),
    }


def run(task: Task) -> None:
    rows: list[common.Row] = []
    evidence: dict[str, Any] = {}
    for name, spec in task.settings["ensembles"].items():
        members = [common.trained(task, name, width) for width in spec["widths"]]
        by_width = [measures(group) for group in members]
        for quantity in by_width[0]:
            estimates = [found[quantity] for found in by_width]
            fitted, bounded = slope(spec["widths"], estimates)
            rows += [
                {
                    "ensemble": name,
                    "quantity": quantity,
                    "width": width,
                    "value": estimate.value,
                    "se": estimate.se,
                    "slope": fitted.value,
                    "slope_se": fitted.se,
                    "slope_resolved": bounded,
                    "members": len(group),
                    "unconverged": sum(bool(member["unconverged"]["gd_c"]) for member in group),
                }
                for width, estimate, group in zip(spec["widths"], estimates, members, strict=True)
            ]
            if quantity == "twin_error":
                evidence[evidence_key("survival", name)] = estimates[-1]
            else:
                evidence[evidence_key(quantity, name)] = (fitted, bounded)
    common.write(task, rows, evidence)
