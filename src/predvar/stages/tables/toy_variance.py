"""Variance maps around the star, and the two geometry claims."""

import numpy as np

from predvar.analysis.claims import evidence_key
from predvar.analysis.decomposition import MODELS, stacked_shares
from predvar.analysis.estimates import of_means
from predvar.data.toy import ARMS
from predvar.stages import predictions
from predvar.stages.tables import common
from predvar.stages.task import Task


def _log_ratios(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    return np.log(a / b) - np.log(c / d)


def run(task: Task) -> None:
    rows, evidence = [], {}
    for name, spec in task.settings["ensembles"].items():
        signals = predictions.load(task, name)[f"h{spec['widths'][0]}"]
        counts = {"members": spec["members"], "rank_deficient": int(signals.pop("deficient").sum())}
        shares = stacked_shares(signals)
        maps = [row for model in MODELS for row in common.map_rows(task, model, shares[model])]
        rows += [{"ensemble": name} | row | counts for row in (*maps, *common.target_rows())]

        # The geometry probes follow the grid; each kind is averaged over the arms.
        (near_a, far_a, between_a), (near_c, far_c, between_c) = (
            shares[model][:, -3 * ARMS :].reshape(-1, 3, ARMS).mean(axis=2).T for model in ("lin_a", "lin_c")
        )
        evidence[evidence_key("geometry_a", name)] = of_means(
            lambda *means: _log_ratios(*means) / np.log(2), far_a, near_a, far_c, near_c
        )
        evidence[evidence_key("geometry_c", name)] = of_means(_log_ratios, between_c, far_c, between_a, far_a)
    common.write(task, rows, evidence)
