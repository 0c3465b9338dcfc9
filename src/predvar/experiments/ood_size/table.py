"""At each size of the training set: the accuracy at infinite width, and the AUROC of each first-order term."""

from predvar.experiments.shared.replicates import Replicates
from predvar.settings.data import Subset
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Row, Table
from predvar.stages.score_files import MEAN
from predvar.stages.task import Task


def tabulate(spec: TableSpec, task: Task) -> Table:
    rows: list[Row] = []
    for name in spec.replicates():
        replicates = Replicates(spec, task, name)
        data, columns = replicates.ensemble.data, replicates.whole(replicates.ensemble.widths[0])
        assert isinstance(data, Subset)
        places = [(MEAN, "test", "accuracy")] if replicates.each[0].correct else []
        places += [(column, key, "auroc") for key in replicates.ood for column in columns.values()]
        rows += [
            {"ensemble": name, "train": data.train, "model": column.model, "set": key, "metric": metric}
            | replicates.measure(metric, column, key).share()
            | replicates.counts
            for column, key, metric in places
        ]
    return Table(rows)
