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
from predvar.stages import prepare
from predvar.stages.files import Inputs, Workspace
from predvar.store import prepared

HELD_OUT = 5
"""Without a test file, every fifth example of each class, in content order, is held out."""


def examples(spec: PrepareSpec, files: Sequence[Path], like: Layout | None) -> prepared.PreparedSet:
    """The examples of the job's split."""
    if spec.path:
        return _split(spec, _read(spec, like))
    assert like
    if len(like.shape) != 3:
        raise PredvarError(f"{spec.name} holds images, so it cannot be an OOD set for data of shape {like.shape}")
    data_set = prepare.examples(spec, files)
    for note in resizing(spec.name, [data_set.x.shape[1:3]] * len(data_set.x), like.shape):
        print(note, file=sys.stderr)
    return data_set._replace(x=conform(data_set.x, like.shape), layout=like)


def _read(spec: PrepareSpec, like: Layout | None) -> Examples:
    assert spec.path
    path, options = Path(spec.path).expanduser(), dict(spec.options or {})
    loaded = load_like(path, like, bool(spec.labelled), **options) if like else load_training(path, **options)
    for note in loaded.notes:
        print(note, file=sys.stderr)
    return loaded


def _split(spec: PrepareSpec, loaded: Examples) -> prepared.PreparedSet:
    y = np.zeros(len(loaded.x), np.int64) if loaded.y is None else loaded.y
    data_set = prepared.PreparedSet(loaded.x, y, loaded.layout, np.array(loaded.rows))
    return _part(data_set.ordered(), spec.split) if spec.hold_out else data_set


def _part(data_set: prepared.PreparedSet, split: str) -> prepared.PreparedSet:
    held = np.zeros(len(data_set.x), bool)
    for label in np.unique(data_set.labels):
        held[np.flatnonzero(data_set.labels == label)[HELD_OUT - 1 :: HELD_OUT]] = True
    return data_set.take(np.flatnonzero(held == (split == "test")))


def run(spec: PrepareSpec, inputs: Inputs, outputs: Sequence[Path], workspace: Workspace) -> None:
    like = prepared.load(inputs[spec.like]).layout if spec.like else None
    data_set = examples(spec, inputs.raw, like)
    # A subset of an own test set stands for the whole file, so a rare class must stay rare in it.
    keep_shares = spec.path is not None and spec.split == "test"
    prepared.save(outputs[0], data_set.take(content_order(data_set.x, data_set.labels, keep_shares)))
