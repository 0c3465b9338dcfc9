"""The training subset and evaluation points that a job's settings describe."""

import numpy as np

from predvar.data import subsets, toy
from predvar.specs.data import Groups, Points, SetPoints, Subset, ToySet
from predvar.stages import pools
from predvar.stages.results import Known
from predvar.stages.task import Task


class Problem:
    """Standardised inputs `x`, regression targets `y` and, for classes, their `labels` and number."""

    def __init__(self, task: Task, data: Subset | ToySet, dtype: type = np.float64) -> None:
        self.task = task
        if isinstance(data, ToySet):
            self.x, self.y = toy.training_set(data.toy)
            return
        pool, self.groups = self._subset(data.file, data.train, data.groups), data.groups
        self.standardise = subsets.standardiser(pool.x, data.standardise, dtype)
        self.x, self.labels = self.standardise(pool.x), pool.labels
        self.classes = 2 if self.groups else len(pool.layout.classes)
        if self.classes:
            self.y = subsets.encode(pool.y, self.classes)
        else:
            self.y = subsets.standardiser(pool.y, "channel")(pool.y)

    def evaluation(self, points: Points) -> tuple[np.ndarray, Known]:
        if not isinstance(points, SetPoints):
            return toy.evaluation_points(points), Known()
        pool = self._subset(points.file, points.test, self.groups if points.familiar else None)
        x = self.standardise(pool.x)
        # Rounded, so that inputs standardised to the same norm tie instead of being ranked by rounding error.
        norm = np.sqrt(np.mean(np.square(x.reshape(len(x), -1)), axis=1, dtype=np.float64)).round(5)
        return x, Known(norm=norm, labels=pool.labels if points.familiar and self.classes else None)

    def _subset(self, key: str, count: int | str, groups: Groups | None) -> pools.Pool:
        pool = pools.load(self.task.input(key))
        pool = pool.take(subsets.eligible(pool.labels, groups)[: None if count == "all" else int(count)])
        return pool._replace(y=np.isin(pool.y, groups[1]).astype(np.int64)) if groups else pool
