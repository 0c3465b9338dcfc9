"""Prepare a user's own set, or any set that has to take the form of another training set."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from predvar.data.own.examples import Layout
from predvar.data.own.images import conform
from predvar.data.own.load import load_like, load_training
from predvar.errors import PredvarError
from predvar.stages import pools, prepare
from predvar.stages.task import Task

HELD_OUT = 5
"""Without a test file, every fifth example of each class, in content order, is held out."""


def examples(settings: Mapping[str, Any], files: Sequence[Path], like: Layout | None) -> pools.Pool:
    """The examples of the job's split."""
    if like is None:
        training = load_training(Path(settings["path"]).expanduser(), **settings["options"])
        pool = pools.Pool(training.x, np.asarray(training.y), training.layout)
        return _part(pool.ordered(), settings["split"]) if settings["hold_out"] else pool
    if "path" in settings:
        found = load_like(Path(settings["path"]).expanduser(), like, settings["labelled"])
        return pools.Pool(found.x, np.zeros(len(found.x), np.int64) if found.y is None else found.y, like)
    if len(like.shape) != 3:
        raise PredvarError(
            f"{settings['name']} holds images, so it cannot be an OOD set for data of shape {like.shape}"
        )
    pool = prepare.examples(settings, files)
    return pools.Pool(conform(pool.x, like.shape), pool.y, like)


def _part(pool: pools.Pool, split: str) -> pools.Pool:
    held = np.zeros(len(pool.x), bool)
    for label in np.unique(pool.labels):
        held[np.flatnonzero(pool.labels == label)[HELD_OUT - 1 :: HELD_OUT]] = True
    return pool.take(np.flatnonzero(held == (split == "test")))


def run(task: Task) -> None:
    like = pools.load(task.input(task.settings["like"])).layout if "like" in task.settings else None
    pools.save(task.outputs[0], examples(task.settings, task.raw, like).ordered())
