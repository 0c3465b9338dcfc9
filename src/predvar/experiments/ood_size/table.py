"""At each size of the training set: the accuracy at infinite width, and the AUROC of each first-order term."""

from predvar.analysis.detectors import INFINITE_WIDTH_MEAN
from predvar.experiments.shared.replicates import Replicates
from predvar.settings.data import Subset
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Results, Row, Table


def tabulate(spec: TableSpec, results: Results) -> Table:
    rows: list[Row] = []
    for name in spec.groups:
        replicates = Replicates(spec, results, name)
        data = replicates.ensemble.data
        assert isinstance(data, Subset)
        places = [(INFINITE_WIDTH_MEAN, "test", "accuracy")] if replicates.classifies(INFINITE_WIDTH_MEAN) else []
        places += [(detector, key, "auroc") for key in replicates.ood for detector in replicates.detectors()]
        rows += [
            {"ensemble": name, "train": data.train, "model": detector.model, "set": key, "metric": metric}
            | replicates.measure(metric, detector, key).share()
            | replicates.counts
            for detector, key, metric in places
        ]
    return Table(rows)
