"""The table of the experiments that compare trained ensembles as OOD detectors."""

from collections.abc import Iterator

import numpy as np

from predvar.analysis.detectors import BASELINE, VARIANCE
from predvar.analysis.predictions import OUTPUTS, PROBABILITIES
from predvar.experiments.shared.comparison import Comparison, Place, Values, labels, measured
from predvar.experiments.shared.replicates import Replicates
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Results, Table


def tabulate(spec: TableSpec, results: Results) -> Table:
    parts = [_of_ensemble(name, Replicates(spec, results, name)) for name in spec.groups]
    evidence = {key: estimate for part in parts for key, estimate in part.evidence.items()}
    return Table([row for part in parts for row in part.rows], evidence)


def _of_ensemble(name: str, replicates: Replicates) -> Table:
    """The metrics of one ensemble's models, of their twins and of the baselines, and how the models differ."""
    training = replicates.ensemble.training
    trained = Comparison(replicates, training.trainer, PROBABILITIES if training.gives_probabilities else OUTPUTS)
    values = trained.levels()
    if training.trainer == "gd":
        values |= Comparison(replicates, "lin", OUTPUTS).levels() | dict(_quantiles(replicates))
    baselines = measured(replicates, (detector for detector in replicates.detectors() if detector.role == BASELINE))
    values |= {place: share.share() for place, share in baselines.items()} | trained.differences() | trained.losses()
    rows = [
        {"ensemble": name} | labels(detector) | {"set": key, "metric": metric} | numbers | replicates.trained(detector)
        for (detector, key, metric), numbers in values.items()
    ]
    return Table(rows, dict(trained.evidence(name)))


def _quantiles(replicates: Replicates) -> Iterator[tuple[Place, Values]]:
    """Each model's median score, with the range of the middle half and of the middle nine tenths."""
    for detector in (detector for detector in replicates.detectors() if detector.role == VARIANCE):
        for key in ("test", *replicates.ood):
            for metric, tail in (("score_middle_50", 0.25), ("score_middle_90", 0.05)):
                median, low, high = np.quantile(replicates.values(detector, key), [0.5, tail, 1 - tail])
                yield (detector, key, metric), {"value": median, "low": low, "high": high}
