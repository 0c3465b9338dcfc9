"""The one-layer theory beside sampled ensembles. All terms but v_a are multiplied by the width."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from predvar.analysis import theory
from predvar.analysis.claims import evidence_key
from predvar.analysis.decomposition import stacked_shares
from predvar.analysis.estimates import mean
from predvar.data import toy
from predvar.stages import predictions
from predvar.stages.tables import common
from predvar.stages.task import Task

LINE_STEPS = 3
"""The theory is evaluated this many times more densely than the ensembles."""


def _theory(spec: Mapping[str, Any], x: np.ndarray) -> theory.Terms:
    x_train, y = toy.training_set(spec["data"]["toy"])
    scales = spec["network"]["sigma_w"], spec["network"]["sigma_b"]
    if len(x_train) == 1:
        return theory.closed_form(x_train[0], y[0, 0], x, *scales)
    return theory.by_quadrature(x_train, y[:, 0], x, *scales)


def run(task: Task) -> None:
    probes, radius = task.settings["evaluate"]["probes"], task.settings["evaluate"]["radius"]
    dense = (probes - 1) * LINE_STEPS + 1
    sweeps = toy.sweeps(dense, radius)
    rows, evidence = [], {}
    for name, spec in task.settings["ensembles"].items():
        (width,) = spec["widths"]
        signals = predictions.load(task, name)[f"h{width}"]
        counts = {"members": spec["members"], "rank_deficient": int(signals.pop("deficient").sum())}
        shares = stacked_shares(signals)
        for term, line in _theory(spec, toy.evaluation_points({"probes": dense, "radius": radius})).items():
            predicted = line.reshape(len(sweeps), dense)
            sampled = (1 if term == "v_a" else width) * shares[term].reshape(-1, len(sweeps), probes)
            for index, (sweep, (positions, _)) in enumerate(sweeps.items()):
                points = [("theory", at, value, 0.0) for at, value in zip(positions, predicted[index], strict=True)]
                points += [
                    ("sampled", at, *mean(values)[:2])
                    for at, values in zip(positions[::LINE_STEPS], sampled[:, index].T, strict=True)
                ]
                place = {"ensemble": name, "sweep": sweep, "term": term}
                rows += [
                    place | dict(zip(("source", "position", "value", "se"), p, strict=True)) | counts for p in points
                ]
            ratio = sampled.mean(axis=(1, 2)) / predicted[:, ::LINE_STEPS].mean()
            evidence[evidence_key("one_layer", name, term)] = mean(ratio)
    common.write(task, rows, evidence)
