"""The one-layer theory beside sampled ensembles. All terms but v_a are multiplied by the width."""

import numpy as np

from predvar.analysis import theory
from predvar.analysis.claims import evidence_key
from predvar.analysis.decomposition import stacked_shares
from predvar.analysis.estimates import mean
from predvar.analysis.predictions import by_name
from predvar.data import toy
from predvar.experiments.toy_theory.settings import ONE_LAYER
from predvar.settings.data import Sweeps, ToySet
from predvar.settings.members import EnsembleSpec, TableSpec
from predvar.settings.networks import NetworkSettings
from predvar.stages.decompose import Results, Table

LINE_STEPS = 3
"""The theory is evaluated this many times more densely than the ensembles."""


def _theory(ensemble: EnsembleSpec, x: np.ndarray) -> theory.Terms:
    data, network = ensemble.data, ensemble.training.network
    assert isinstance(data, ToySet) and isinstance(network, NetworkSettings)
    x_train, y = toy.training_set(data.toy)
    scales = network.sigma_w, network.sigma_b
    if len(x_train) == 1:
        return theory.closed_form(x_train[0], y[0, 0], x, *scales)
    return theory.by_quadrature(x_train, y[:, 0], x, *scales)


def tabulate(spec: TableSpec, results: Results) -> Table:
    assert isinstance(spec.evaluate, Sweeps)
    probes, radius = spec.evaluate.probes, spec.evaluate.radius
    dense = (probes - 1) * LINE_STEPS + 1
    sweeps = toy.sweeps(dense, radius)
    rows, evidence = [], {}
    for name, ensemble in spec.ensembles.items():
        (width,), (members,) = ensemble.widths, results[name]
        counts = {"members": ensemble.members, "rank_deficient": int(members["rank_deficient"].sum())}
        shares = stacked_shares(by_name(members))
        for term, line in _theory(ensemble, toy.evaluation_points(Sweeps(probes=dense, radius=radius))).items():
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
            evidence[evidence_key(ONE_LAYER, name, term)] = mean(ratio)
    return Table(rows, evidence)
