"""Kernel drift, the gap to the linear twin and the twin error against width."""

import numpy as np

from predvar.analysis import survival
from predvar.analysis.claims import evidence_key
from predvar.analysis.estimates import Estimate, mean
from predvar.analysis.slopes import slope
from predvar.experiments.survival.settings import KERNEL_DRIFT, LINEAR_GAP, PAIRS, SURVIVAL
from predvar.settings.gd import GdTraining
from predvar.settings.members import TableSpec
from predvar.stages import results
from predvar.stages.decompose import Row, Table
from predvar.stages.task import Task
from predvar.store import arrays

CLAIMS = {"kernel_drift": KERNEL_DRIFT, "linear_gap": LINEAR_GAP, "twin_error": SURVIVAL}


def _measures(members: list[results.GdMember], training: GdTraining) -> dict[tuple[str, str], Estimate]:
    """By model and quantity. The drift is measured for the last model alone."""
    predictions = arrays.stack([member.predictions for member in members])
    pairs = [PAIRS[name] for name in training.constructions]
    found = {(pairs[-1][0], "kernel_drift"): mean(np.array([member.drift for member in members]))}
    for model, twin in pairs:
        draws = training.shared_draws if model == "gd_a" else 1
        found[model, "linear_gap"] = survival.linear_gap(predictions[model], predictions[twin], draws)
        found[model, "twin_error"] = survival.twin_error(predictions[model], predictions[twin], draws)
    return found


def tabulate(spec: TableSpec, task: Task) -> Table:
    rows: list[Row] = []
    evidence: dict[str, Estimate] = {}
    for name, ensemble in spec.ensembles.items():
        assert isinstance(ensemble.training, GdTraining)
        members = [results.gd_members(task, ensemble, width) for width in ensemble.widths]
        by_width = [_measures(group, ensemble.training) for group in members]
        for model, quantity in by_width[0]:
            estimates, claim = [found[model, quantity] for found in by_width], CLAIMS[quantity]
            fit = slope(ensemble.widths, estimates)
            rows += [
                {
                    "ensemble": name,
                    "model": model,
                    "quantity": quantity,
                    "width": width,
                    "value": estimate.value,
                    "se": estimate.se,
                    **fit.columns(),
                    "members": len(group),
                    "unconverged": results.unconverged(group)[model],
                }
                for width, estimate, group in zip(ensemble.widths, estimates, members, strict=True)
            ]
            evidence[evidence_key(claim, name, model)] = estimates[-1] if claim is SURVIVAL else fit.evidence
    return Table(rows, evidence)
