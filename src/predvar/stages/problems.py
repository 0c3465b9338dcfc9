"""The training subset and evaluation points that a job's settings describe."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from predvar.data import subsets, toy
from predvar.stages import pools
from predvar.stages.task import Task


class Problem:
    """Standardised inputs `x`, regression targets `y` and, for classes, their `labels` and number."""

    def __init__(self, task: Task, data: Mapping[str, Any], dtype: type = np.float64) -> None:
        self.task, self.groups = task, data.get("groups")
        if "toy" in data:
            self.x, self.y = toy.training_set(data["toy"])
            return
        pool = self._subset(data["file"], data["train"], self.groups)
        self.standardise = subsets.standardiser(pool.x, data["standardise"], dtype)
        self.x, self.labels = self.standardise(pool.x), pool.labels
        self.classes = 2 if self.groups else len(pool.layout.classes)
        self.y = (
            subsets.encode(pool.y, self.classes) if self.classes else subsets.standardiser(pool.y, "channel")(pool.y)
        )

    def evaluation(self, spec: Mapping[str, Any]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The points, and what is known of them without a model: their `norm`, and `labels` if familiar."""
        if "file" not in spec:
            return toy.evaluation_points(spec), {}
        pool = self._subset(spec["file"], spec["test"], self.groups if spec["familiar"] else None)
        x = self.standardise(pool.x)
        # Rounded, so that inputs standardised to the same norm tie instead of being ranked by rounding error.
        norm = np.sqrt(np.mean(np.square(x.reshape(len(x), -1)), axis=1, dtype=np.float64)).round(5)
        return x, {"norm": norm} | ({"labels": pool.labels} if spec["familiar"] and self.classes else {})

    def _subset(self, key: str, count: int | str, groups: subsets.Groups) -> pools.Pool:
        pool = pools.load(self.task.input(key))
        pool = pool.take(subsets.eligible(pool.labels, groups)[: None if count == "all" else int(count)])
        return pool._replace(y=np.isin(pool.y, groups[1]).astype(np.int64)) if groups else pool


def members(settings: Mapping[str, Any]) -> range:
    """The members of a block."""
    first, last = settings["members"]
    return range(first, last + 1)


def blocks(settings: Mapping[str, Any], ensemble: str, width: int) -> list[dict[str, Any]]:
    """The blocks of one ensemble at one width."""
    return [block for block in settings["blocks"] if (block["ensemble"], block["width"]) == (ensemble, width)]
