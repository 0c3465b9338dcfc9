"""Variance maps of the plane, and the two geometry claims. Of a control, the table has the training points only."""

from predvar.analysis import geometry
from predvar.analysis.claims import evidence_key
from predvar.analysis.decomposition import MODELS, stacked_shares
from predvar.analysis.predictions import by_name
from predvar.data import toy
from predvar.experiments.shared import maps
from predvar.experiments.toy_variance.settings import ANGLE, DISTANCE
from predvar.settings.data import Grid, ToySet
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Results, Row, Table

CUT = ("lin_a", "lin_c", "lin_i")


def _short(row: Row) -> Row:
    """This table has by far the most rows, so they hold fewer digits."""
    return row | {"value": float(f"{row['value']:.8g}"), "se": float(f"{row['se']:.3g}")}


def tabulate(spec: TableSpec, results: Results) -> Table:
    assert isinstance(spec.evaluate, Grid) and spec.evaluate.probed
    points = toy.evaluation_points(spec.evaluate)
    rows, evidence = [], {}
    for name, ensemble in spec.ensembles.items():
        assert isinstance(ensemble.data, ToySet)
        (members,) = results[name]
        shares, own = stacked_shares(by_name(members)), list[Row]()
        if spec.groups[name].drawn:
            own += [row for model in MODELS for row in maps.map_rows(spec, model, shares[model])]
            own += [row for model in CUT for row in maps.cut_rows(spec, model, shares[model])]
        counts = {"members": ensemble.members, "rank_deficient": int(members["rank_deficient"].sum())}
        rows += [{"ensemble": name} | _short(row) | counts for row in (*own, *maps.target_rows(ensemble))]

        functional, kernel = shares["lin_a"], shares["lin_c"]
        disc, along, turned = toy.probes(spec.evaluate, ensemble.data)
        distance = toy.distance_to_nearest(points[disc], toy.training_set(ensemble.data.toy)[0])
        evidence[evidence_key(DISTANCE, name)] = geometry.follows_distance(
            functional[:, disc], kernel[:, disc], distance, spec.seed
        )
        if len(along):
            evidence[evidence_key(ANGLE, name)] = geometry.follows_angle(kernel, functional, turned, along, spec.seed)
    return Table(rows, evidence)
