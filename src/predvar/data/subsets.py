"""Subsets chosen by content, their targets, and standardisation."""

import hashlib
from collections.abc import Callable, Sequence

import numpy as np

Groups = Sequence[Sequence[int]] | None


def content_order(x: np.ndarray, labels: np.ndarray, keep_shares: bool = False) -> np.ndarray:
    """An order in which every prefix is a subset that does not depend on the order of the file.

    Each class is sorted by the sha256 of its examples' bytes, and the classes take turns. With `keep_shares`
    each class is spread evenly over the order instead, so that every prefix has the class shares of the whole.
    """
    digests = np.array([hashlib.sha256(example.tobytes()).hexdigest() for example in x])
    by_class = np.lexsort((digests, labels))
    ordered = labels[by_class]
    turn = np.arange(len(x)) - np.searchsorted(ordered, ordered)
    if keep_shares:
        turn = (turn + 0.5) / np.bincount(ordered)[ordered]
    return by_class[np.lexsort((ordered, turn))]


def eligible(labels: np.ndarray, groups: Groups) -> np.ndarray:
    """The indices of the examples whose class is in one of the two groups; all, if there are no groups."""
    return np.arange(len(labels)) if groups is None else np.flatnonzero(np.isin(labels, [*groups[0], *groups[1]]))


def is_constant(x: np.ndarray, axes: int | tuple[int, ...]) -> np.ndarray:
    """Whether the values along these axes, which are kept, differ by no more than the rounding of a sum."""
    low, high = (extreme(axis=axes, keepdims=True).astype(np.float64) for extreme in (x.min, x.max))
    return high - low <= 1e-13 * np.abs(high)


def standardiser(train: np.ndarray, mode: str, dtype: type = np.float64) -> Callable[[np.ndarray], np.ndarray]:
    """A function that standardises examples.

    `channel` uses the training subset's statistics along the last axis, and `image` each example's own. `sphere` does
    the first and then the second, which gives every example the same norm.
    """

    def statistics(x: np.ndarray, axes: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        spread = x.std(axis=axes, keepdims=True, dtype=np.float64)
        return x.mean(axis=axes, keepdims=True, dtype=np.float64), np.where(is_constant(x, axes), 1.0, spread)

    def shifted(x: np.ndarray, mean: np.ndarray, spread: np.ndarray) -> np.ndarray:
        return (x.astype(dtype) - mean.astype(dtype)) / spread.astype(dtype)

    of_channels = statistics(train, tuple(range(train.ndim - 1))) if mode in ("channel", "sphere") else None

    def standardise(x: np.ndarray) -> np.ndarray:
        if of_channels:
            x = shifted(x, *of_channels)
        if mode in ("image", "sphere"):
            x = shifted(x, *statistics(x, tuple(range(1, x.ndim))))
        return x.astype(dtype, copy=False)

    return standardise


def encode(labels: np.ndarray, classes: int) -> np.ndarray:
    """Regression targets for class labels: -1 and +1 on one output for two classes, else one-hot."""
    return 2.0 * labels[:, None] - 1 if classes == 2 else np.eye(classes)[labels]
