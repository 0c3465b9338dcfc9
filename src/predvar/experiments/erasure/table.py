"""The change that training makes to the variance, beside the terms of the same members' linear twins."""

import numpy as np

from predvar.analysis import survival
from predvar.analysis.claims import evidence_key
from predvar.analysis.decomposition import stacked_shares
from predvar.analysis.estimates import mean
from predvar.analysis.slopes import slope
from predvar.experiments.erasure.settings import ERASED, NOT_OPTIMISER
from predvar.settings.members import EnsembleSpec, TableSpec
from predvar.stages import results
from predvar.stages.decompose import Row, Table
from predvar.stages.results import FINER, GdMember
from predvar.stages.task import Task
from predvar.store import arrays

TWINS = {"gd": "lin", FINER: "lin", "gd_c": "lin_c"}
TERMS = ("v_c", "v_i", "v_res")


def _shares(members: list[GdMember]) -> dict[tuple[str, str], np.ndarray]:
    """Each member's share of each quantity of each model, averaged over the evaluation points."""
    predictions = arrays.stack([member.predictions for member in members])
    terms = stacked_shares(arrays.stack([member.signals for member in members]))
    changes = {
        (model, "change"): survival.variance_change(predictions[model], predictions[twin])
        for model, twin in TWINS.items()
    }
    return changes | {("lin", term): terms[term].mean(axis=1) for term in TERMS}


def tabulate(spec: TableSpec, task: Task) -> Table:
    parts = [_of_ensemble(task, name, ensemble) for name, ensemble in spec.ensembles.items()]
    evidence = {key: estimate for part in parts for key, estimate in part.evidence.items()}
    return Table([row for part in parts for row in part.rows], evidence)


def _of_ensemble(task: Task, name: str, ensemble: EnsembleSpec) -> Table:
    members = [results.gd_members(task, ensemble, width) for width in ensemble.widths]
    shares, rows = [_shares(group) for group in members], list[Row]()
    for model, quantity in shares[0]:
        estimates = [mean(found[model, quantity]) for found in shares]
        fit = slope(ensemble.widths, estimates)
        rows += [
            {"ensemble": name, "model": model, "quantity": quantity, "width": width}
            | {"value": estimate.value, "se": estimate.se}
            | fit.columns()
            | {
                "members": len(group),
                "unconverged": results.unconverged(group).get(model, 0),
                "rank_deficient": sum(bool(member.deficient) for member in group),
            }
            for width, estimate, group in zip(ensemble.widths, estimates, members, strict=True)
        ]
    widest = shares[-1]
    change = widest["gd", "change"]
    evidence = {
        evidence_key(ERASED, name): survival.erased(change, widest["lin", "v_res"]),
        evidence_key(NOT_OPTIMISER, name): survival.optimiser_shift(change, widest[FINER, "change"]),
    }
    return Table(rows, evidence)
