"""Prepare a user's own set, or any set that has to take the form of another training set."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from predvar.data.own.examples import Layout
from predvar.data.own.images import conform
from predvar.data.own.load import load_like, load_training
from predvar.errors import PredvarError
from predvar.specs.prepare import PrepareSpec
from predvar.stages import pools, prepare
from predvar.stages.task import Task

HELD_OUT = 5
"""Without a test file, every fifth example of each class, in content order, is held out."""


def examples(spec: PrepareSpec, files: Sequence[Path], like: Layout | None) -> pools.Pool:
    """The examples of the job's split."""
    if like is None:
        assert spec.path and spec.options
        training = load_training(Path(spec.path).expanduser(), **dict(spec.options))
        pool = pools.Pool(training.x, np.asarray(training.y), training.layout, np.array(training.rows))
        return _part(pool.ordered(), spec.split) if spec.hold_out else pool
    if spec.path:
        found = load_like(Path(spec.path).expanduser(), like, bool(spec.labelled))
        return pools.Pool(
            found.x, np.zeros(len(found.x), np.int64) if found.y is None else found.y, like, np.array(found.rows)
        )
    if len(like.shape) != 3:
        raise PredvarError(f"{spec.name} holds images, so it cannot be an OOD set for data of shape {like.shape}")
    pool = prepare.examples(spec, files)
    return pool._replace(x=conform(pool.x, like.shape), layout=like)


def _part(pool: pools.Pool, split: str) -> pools.Pool:
    held = np.zeros(len(pool.x), bool)
    for label in np.unique(pool.labels):
        held[np.flatnonzero(pool.labels == label)[HELD_OUT - 1 :: HELD_OUT]] = True
    return pool.take(np.flatnonzero(held == (split == "test")))


def run(spec: PrepareSpec, task: Task) -> None:
    like = pools.load(task.input(spec.like)).layout if spec.like else None
    pools.save(task.outputs[0], examples(spec, task.raw, like).ordered())
