"""The AUROC of the four linear models against width, with the infinite-width limit and the input's norm."""

from predvar.analysis import ood, scoring
from predvar.analysis.claims import evidence_key
from predvar.experiments.ood_width.settings import SOURCES_DIFFER
from predvar.settings.members import TableSpec
from predvar.stages import results
from predvar.stages.decompose import Table
from predvar.stages.task import Task


def _scores(stored: results.LinearPredictions, width: int) -> dict[str, scoring.Score]:
    """The variances, by the estimators that use the readout's symmetry."""
    assert stored.norm is not None
    signals = stored.widths[width].signals
    kernel_noise = scoring.variance(signals["lin_c"])
    return {
        "lin": kernel_noise.plus(scoring.mean_square(signals["a0"] + signals["lin_i"])),
        "lin_a": scoring.mean_square(signals["a0"]),
        "lin_c": kernel_noise,
        "lin_i": scoring.mean_square(signals["lin_i"]),
        "limit": scoring.fixed(stored.limit),
        "norm": scoring.fixed(stored.norm),
    }


def _by_width(stored: results.LinearPredictions) -> dict[int, tuple[dict[str, scoring.Score], int]]:
    """The scores, and the number of rank-deficient members. They take far less memory than the signals."""
    return {width: (_scores(stored, width), int(own.deficient.sum())) for width, own in stored.widths.items()}


def tabulate(spec: TableSpec, task: Task) -> Table:
    rows, evidence = [], {}
    for name, replicates in spec.replicates().items():
        sets = {
            key: [_by_width(results.linear(spec, task, each, key)) for each in replicates] for key in spec.predictions
        }
        ensemble, tests = spec.ensembles[name], sets.pop("test")
        for width in ensemble.widths:
            familiar, deficient = zip(*(test[width] for test in tests), strict=True)
            counts = {"members": ensemble.members, "replicates": len(replicates), "rank_deficient": sum(deficient)}
            for key, others in sets.items():
                pairs = list(zip(familiar, (other[width][0] for other in others), strict=True))
                aurocs = {
                    model: ood.over_replicates(ood.auroc, [(a[model], b[model]) for a, b in pairs], spec.seed)
                    for model in familiar[0]
                }
                for model, auroc in aurocs.items():
                    place = {"ensemble": name, "set": key, "model": model, "width": width}
                    rows.append(place | auroc.share() | counts)
                if width == ensemble.widths[-1]:
                    difference = aurocs["lin_c"] - aurocs["lin_a"]
                    evidence[evidence_key(SOURCES_DIFFER, name, ood=key)] = difference.estimate()
    return Table(rows, evidence)
