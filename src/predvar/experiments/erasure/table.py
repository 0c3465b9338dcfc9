"""The change that training makes to the variance, beside the terms of the same members' linear twins."""

import numpy as np
import xarray as xr

from predvar.analysis import survival
from predvar.analysis.claims import evidence_key
from predvar.analysis.decomposition import stacked_shares
from predvar.analysis.estimates import mean
from predvar.analysis.predictions import FINER, by_name, twin_signals, unconverged
from predvar.analysis.slopes import slope
from predvar.experiments.erasure.settings import ERASED, NOT_OPTIMISER
from predvar.settings.members import EnsembleSpec, TableSpec
from predvar.stages.decompose import Results, Row, Table

TWINS = {"gd": "lin", FINER.name: "lin", "gd_c": "lin_c"}
TERMS = ("v_c", "v_i", "v_res")


def _shares(members: xr.Dataset) -> dict[tuple[str, str], np.ndarray]:
    """Each member's share of each quantity of each model, averaged over the evaluation points."""
    predictions, terms = by_name(members), stacked_shares(twin_signals(members))
    changes = {
        (model, "change"): survival.variance_change(predictions[model], predictions[twin])
        for model, twin in TWINS.items()
    }
    return changes | {("lin", term): terms[term].mean(axis=1) for term in TERMS}


def tabulate(spec: TableSpec, results: Results) -> Table:
    parts = [_of_ensemble(name, ensemble, results[name]) for name, ensemble in spec.ensembles.items()]
    evidence = {key: estimate for part in parts for key, estimate in part.evidence.items()}
    return Table([row for part in parts for row in part.rows], evidence)


def _of_ensemble(name: str, ensemble: EnsembleSpec, members: list[xr.Dataset]) -> Table:
    shares, rows = [_shares(group) for group in members], list[Row]()
    for model, quantity in shares[0]:
        estimates = [mean(at_width[model, quantity]) for at_width in shares]
        fit = slope(ensemble.widths, estimates)
        rows += [
            {"ensemble": name, "model": model, "quantity": quantity, "width": width}
            | {"value": estimate.value, "se": estimate.se}
            | fit.columns()
            | {
                "members": ensemble.members,
                "unconverged": unconverged(group)[model],
                "rank_deficient": int(group["rank_deficient"].sum()),
            }
            for width, estimate, group in zip(ensemble.widths, estimates, members, strict=True)
        ]
    widest = shares[-1]
    change = widest["gd", "change"]
    evidence = {
        evidence_key(ERASED, name): survival.erased(change, widest["lin", "v_res"]),
        evidence_key(NOT_OPTIMISER, name): survival.optimiser_shift(change, widest[FINER.name, "change"]),
    }
    return Table(rows, evidence)
