"""The AUROC of the four linear models against width, with the infinite-width limit and the input's norm."""

from predvar.analysis import ood
from predvar.analysis.claims import evidence_key
from predvar.experiments.ood_width.claims import SOURCES_DIFFER
from predvar.specs.members import TableSpec
from predvar.stages import results
from predvar.stages.decompose import Table
from predvar.stages.task import Task


def _scores(stored: results.LinearPredictions, width: int) -> dict[str, ood.Score]:
    """The variances, by the estimators that use the readout's symmetry."""
    assert stored.norm is not None
    signals = stored.widths[width].signals
    kernel_noise = ood.variance(signals["lin_c"])
    return {
        "lin": kernel_noise.plus(ood.mean_square(signals["a0"] + signals["lin_i"])),
        "lin_a": ood.mean_square(signals["a0"]),
        "lin_c": kernel_noise,
        "lin_i": ood.mean_square(signals["lin_i"]),
        "limit": ood.fixed(stored.limit),
        "norm": ood.fixed(stored.norm),
    }


def tabulate(spec: TableSpec, task: Task) -> Table:
    rows, evidence = [], {}
    for name, replicates in spec.replicates().items():
        ensemble, tests = spec.ensembles[name], [results.linear(spec, task, replicate) for replicate in replicates]
        others = [key for key in spec.predictions if key != "test"]
        sets = {key: [results.linear(spec, task, replicate, key) for replicate in replicates] for key in others}
        for width in ensemble.widths:
            familiar = [_scores(test, width) for test in tests]
            deficient = sum(int(test.widths[width].deficient.sum()) for test in tests)
            counts = {"members": ensemble.members, "replicates": len(replicates), "rank_deficient": deficient}
            for key, stored in sets.items():
                pairs = list(zip(familiar, (_scores(each, width) for each in stored), strict=True))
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
