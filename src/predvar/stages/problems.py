"""The training subset and evaluation points that a job's settings describe."""

from collections.abc import Callable
from functools import cache

import numpy as np

from predvar.data import subsets, toy
from predvar.settings.data import Points, SetPoints, Subset, ToySet
from predvar.stages.files import Inputs
from predvar.store import prepared
from predvar.store.prepared import PreparedSet

Sets = Callable[[str], PreparedSet]


def reader(inputs: Inputs) -> Sets:
    """A function that gives a prepared set by its key, and reads each file once."""
    return cache(lambda key: prepared.load(inputs[key]))


class Problem:
    """Standardised inputs `x`, regression targets `y` and, for classes, their `labels` and number."""

    def __init__(self, sets: Sets, data: Subset | ToySet, precision: str = "float64") -> None:
        self._sets, self.classes = sets, 0
        if isinstance(data, ToySet):
            self.x, self.y = toy.training_set(data.toy)
            return
        self._groups = data.groups
        examples = self._grouped(sets(data.file).training_subset(data))
        self._standardise = subsets.standardiser(examples.x, data.standardise, np.dtype(precision).type)
        self.x, self.labels = self._standardise(examples.x), examples.labels
        self.classes = 2 if self._groups else len(examples.layout.classes)
        if self.classes:
            self.y = subsets.encode(examples.y, self.classes)
        else:
            self.y = subsets.standardiser(examples.y, "channel")(examples.y)

    def inputs_at(self, points: Points) -> np.ndarray:
        """Evaluation points, standardised as the training inputs are."""
        if not isinstance(points, SetPoints):
            return toy.evaluation_points(points)
        return self._standardise(self._examples(points).x)

    def labels_at(self, points: SetPoints) -> np.ndarray:
        return self._grouped(self._examples(points)).labels

    def _examples(self, points: SetPoints) -> PreparedSet:
        return self._sets(points.file).subset(points.test, self._groups if points.familiar else None)

    def _grouped(self, examples: PreparedSet) -> PreparedSet:
        """The examples with each label replaced by its group, if the task has groups."""
        if not self._groups:
            return examples
        return examples._replace(y=np.isin(examples.y, self._groups[1]).astype(np.int64))
