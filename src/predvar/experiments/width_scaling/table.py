"""The five terms against width, averaged over the evaluation points, and their slopes."""

from predvar.analysis.claims import evidence_key
from predvar.analysis.decomposition import stacked_shares
from predvar.analysis.estimates import mean
from predvar.analysis.predictions import by_name
from predvar.analysis.slopes import order, slope, wide_enough
from predvar.experiments.width_scaling.settings import ORDERS, POWERS
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Results, Table


def tabulate(spec: TableSpec, results: Results) -> Table:
    rows, evidence = [], {}
    for name, ensemble in spec.ensembles.items():
        members = dict(zip(ensemble.widths, results[name], strict=True))
        shares = {width: stacked_shares(by_name(members[width])) for width in ensemble.widths}
        terms = {term: [mean(shares[width][term].mean(axis=1)) for width in ensemble.widths] for term in ORDERS}
        for term, estimates in terms.items():
            fit = slope(ensemble.widths, estimates)
            evidence[evidence_key(ORDERS[term], name)] = order(term, ensemble.widths, terms)
            rows += [
                {
                    "ensemble": name,
                    "term": term,
                    "width": width,
                    "value": estimate.value,
                    "se": estimate.se,
                    "resolved": estimate.resolved,
                    **fit.columns(),
                    "predicted_slope": POWERS[term],
                    "wide_enough": wide,
                    "members": ensemble.members,
                    "rank_deficient": int(members[width]["rank_deficient"].sum()),
                }
                for width, estimate, wide in zip(ensemble.widths, estimates, wide_enough(terms), strict=True)
            ]
    return Table(rows, evidence)
