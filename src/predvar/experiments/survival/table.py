"""Kernel drift, the gap to the linear twin and the twin error against width."""

import xarray as xr

from predvar.analysis import survival
from predvar.analysis.claims import evidence_key
from predvar.analysis.estimates import Estimate, mean
from predvar.analysis.predictions import by_name, unconverged
from predvar.analysis.slopes import slope
from predvar.experiments.survival.settings import KERNEL_DRIFT, LINEAR_GAP, PAIRS, SURVIVAL
from predvar.settings.gd import GdTraining
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Results, Row, Table

CLAIMS = {"kernel_drift": KERNEL_DRIFT, "linear_gap": LINEAR_GAP, "twin_error": SURVIVAL}


def _measures(members: xr.Dataset, training: GdTraining) -> dict[tuple[str, str], Estimate]:
    """By model and quantity. The drift is measured for the last model alone."""
    predictions = by_name(members)
    pairs = [PAIRS[name] for name in training.constructions]
    measures = {(pairs[-1][0], "kernel_drift"): mean(members["kernel_drift"].values)}
    for model, twin in pairs:
        draws = training.shared_draws if model == "gd_a" else 1
        measures[model, "linear_gap"] = survival.linear_gap(predictions[model], predictions[twin], draws)
        measures[model, "twin_error"] = survival.twin_error(predictions[model], predictions[twin], draws)
    return measures


def tabulate(spec: TableSpec, results: Results) -> Table:
    rows: list[Row] = []
    evidence: dict[str, Estimate] = {}
    for name, ensemble in spec.ensembles.items():
        assert isinstance(ensemble.training, GdTraining)
        members = results[name]
        by_width = [_measures(group, ensemble.training) for group in members]
        for model, quantity in by_width[0]:
            estimates, claim = [measures[model, quantity] for measures in by_width], CLAIMS[quantity]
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
                    "members": ensemble.members,
                    "unconverged": unconverged(group)[model],
                }
                for width, estimate, group in zip(ensemble.widths, estimates, members, strict=True)
            ]
            evidence[evidence_key(claim, name, model)] = estimates[-1] if claim is SURVIVAL else fit.evidence
    return Table(rows, evidence)
