"""Prepare a user's own set, or any set that has to take the form of another training set."""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from predvar.data.own.examples import Examples, Layout
from predvar.data.own.images import conform, resizing
from predvar.data.own.load import load_like, load_training
from predvar.data.subsets import content_order
from predvar.errors import PredvarError
from predvar.settings.data import PrepareSpec
from predvar.stages import pools, prepare
from predvar.stages.task import Task

HELD_OUT = 5
"""Without a test file, every fifth example of each class, in content order, is held out."""


def examples(spec: PrepareSpec, files: Sequence[Path], like: Layout | None) -> pools.Pool:
    """The examples of the job's split."""
    if spec.path:
        return _split(spec, _read(spec, like))
    assert like
    if len(like.shape) != 3:
        raise PredvarError(f"{spec.name} holds images, so it cannot be an OOD set for data of shape {like.shape}")
    pool = prepare.examples(spec, files)
    for note in resizing(spec.name, [pool.x.shape[1:3]] * len(pool.x), like.shape):
        print(note, file=sys.stderr)
    return pool._replace(x=conform(pool.x, like.shape), layout=like)


def _read(spec: PrepareSpec, like: Layout | None) -> Examples:
    assert spec.path
    path, options = Path(spec.path).expanduser(), dict(spec.options or {})
    found = load_like(path, like, bool(spec.labelled), **options) if like else load_training(path, **options)
    for note in found.notes:
        print(note, file=sys.stderr)
    return found


def _split(spec: PrepareSpec, found: Examples) -> pools.Pool:
    y = np.zeros(len(found.x), np.int64) if found.y is None else found.y
    pool = pools.Pool(found.x, y, found.layout, np.array(found.rows))
    return _part(pool.ordered(), spec.split) if spec.hold_out else pool


def _part(pool: pools.Pool, split: str) -> pools.Pool:
    held = np.zeros(len(pool.x), bool)
    for label in np.unique(pool.labels):
        held[np.flatnonzero(pool.labels == label)[HELD_OUT - 1 :: HELD_OUT]] = True
    return pool.take(np.flatnonzero(held == (split == "test")))


def run(spec: PrepareSpec, task: Task) -> None:
    like = pools.load(task.input(spec.like)).layout if spec.like else None
    pool = examples(spec, task.raw, like)
    # A subset of an own test set stands for the whole file, so a rare class must stay rare in it.
    keep_shares = spec.path is not None and spec.split == "test"
    pools.save(task.outputs[0], pool.take(content_order(pool.x, pool.labels, keep_shares)))
