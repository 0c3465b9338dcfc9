"""Variance maps around the star, and the two geometry claims."""

import numpy as np

from predvar.analysis.claims import evidence_key
from predvar.analysis.decomposition import MODELS, stacked_shares
from predvar.analysis.estimates import of_means
from predvar.data.toy import ARMS
from predvar.experiments.shared import maps
from predvar.experiments.toy_variance.claims import ANGLE, DISTANCE
from predvar.specs.members import TableSpec
from predvar.stages import results
from predvar.stages.decompose import Table
from predvar.stages.task import Task


def _log_ratios(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    return np.log(a / b) - np.log(c / d)


def tabulate(spec: TableSpec, task: Task) -> Table:
    rows, evidence = [], {}
    for name, ensemble in spec.ensembles.items():
        (members,) = results.linear(spec, task, name).widths.values()
        counts = {"members": ensemble.members, "rank_deficient": int(members.deficient.sum())}
        shares = stacked_shares(members.signals)
        variances = [row for model in MODELS for row in maps.map_rows(spec, model, shares[model])]
        rows += [{"ensemble": name} | row | counts for row in (*variances, *maps.target_rows())]

        # The geometry probes follow the grid; each kind is averaged over the arms.
        (near_a, far_a, between_a), (near_c, far_c, between_c) = (
            shares[model][:, -3 * ARMS :].reshape(-1, 3, ARMS).mean(axis=2).T for model in ("lin_a", "lin_c")
        )
        evidence[evidence_key(DISTANCE, name)] = of_means(
            lambda *means: _log_ratios(*means) / np.log(2), far_a, near_a, far_c, near_c
        )
        evidence[evidence_key(ANGLE, name)] = of_means(_log_ratios, between_c, far_c, between_a, far_a)
    return Table(rows, evidence)
