"""The five terms against width, averaged over the evaluation points, and their slopes."""

from predvar.analysis.claims import ORDERS, evidence_key
from predvar.analysis.decomposition import stacked_shares
from predvar.analysis.estimates import Estimate, mean
from predvar.analysis.slopes import slope
from predvar.stages import predictions
from predvar.stages.tables import common
from predvar.stages.task import Task


def run(task: Task) -> None:
    ((name, spec),) = task.settings["ensembles"].items()
    stored, widths = predictions.load(task, name), spec["widths"]
    deficient = {width: int(stored[f"h{width}"].pop("deficient").sum()) for width in widths}
    estimates: dict[str, list[Estimate]] = {term: [] for term in ORDERS}
    for width in widths:
        shares = stacked_shares(stored[f"h{width}"])
        for term in ORDERS:
            estimates[term].append(mean(shares[term].mean(axis=1)))
    slopes = {term: slope(widths, estimates[term]) for term in ORDERS}
    rows = [
        {
            "term": term,
            "width": width,
            "value": estimate.value,
            "se": estimate.se,
            "resolved": estimate.resolved,
            "slope": slopes[term][0].value,
            "slope_se": slopes[term][0].se,
            "slope_resolved": slopes[term][1],
            "predicted_slope": ORDERS[term],
            "members": spec["members"],
            "rank_deficient": deficient[width],
        }
        for term in ORDERS
        for width, estimate in zip(widths, estimates[term], strict=True)
    ]
    common.write(task, rows, {evidence_key(f"order_{term[2:]}", name): slopes[term] for term in ORDERS})
