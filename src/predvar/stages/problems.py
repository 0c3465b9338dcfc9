"""The training subset and evaluation points that a job's settings describe."""

import numpy as np

from predvar.data import subsets, toy
from predvar.settings.data import Points, SetPoints, Subset, ToySet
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
        self.groups = data.groups
        pool = self._grouped(self._pool(data.file).training_subset(data))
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
        pool = self._pool(points.file).subset(points.test, self.groups if points.familiar else None)
        x = self.standardise(pool.x)
        # Rounded, so that inputs standardised to the same norm tie instead of being ranked by rounding error.
        norm = np.sqrt(np.mean(np.square(x.reshape(len(x), -1)), axis=1, dtype=np.float64)).round(5)
        return x, Known(norm=norm, labels=self._grouped(pool).labels if points.familiar and self.classes else None)

    def _pool(self, key: str) -> pools.Pool:
        if key not in self.task.loaded:
            self.task.loaded[key] = pools.load(self.task.input(key))
        return self.task.loaded[key]

    def _grouped(self, pool: pools.Pool) -> pools.Pool:
        """With each label replaced by its group, if the task has groups."""
        return pool._replace(y=np.isin(pool.y, self.groups[1]).astype(np.int64)) if self.groups else pool
