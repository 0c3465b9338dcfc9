"""Minibatches, each a function of (seed, stream, step) alone, so that a resumed training sees the same ones."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_ORDER, _STEP = 0, 1


def _generator(seed: int, stream: int, purpose: int, index: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(stream, purpose, index)))


@lru_cache(maxsize=1)
def _order(seed: int, stream: int, epoch: int, size: int) -> np.ndarray:
    return _generator(seed, stream, _ORDER, epoch).permutation(size)


def augment(images: np.ndarray, crop: int, flip: bool, rng: np.random.Generator) -> np.ndarray:
    """Shift each image by up to `crop` pixels, repeating its border, and mirror half of them."""
    if crop:
        padded = np.pad(images, [(0, 0), (crop, crop), (crop, crop), (0, 0)], mode="edge")
        rows, columns = rng.integers(2 * crop + 1, size=(2, len(images)))
        images = sliding_window_view(padded, (1, *images.shape[1:]))[np.arange(len(images)), rows, columns, 0, 0]
    if flip:
        images = np.where(rng.random((len(images), 1, 1, 1)) < 0.5, images[:, :, ::-1], images)
    return images


def batch(
    x: np.ndarray, labels: np.ndarray, size: int, crop: int, flip: bool, seed: int, stream: int, step: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Inputs, labels and the data of a dropout key. Each epoch drops what does not fill a batch."""
    epoch, position = divmod(step, len(x) // size)
    chosen = _order(seed, stream, epoch, len(x))[position * size : (position + 1) * size]
    rng = _generator(seed, stream, _STEP, step)
    return augment(x[chosen], crop, flip, rng), labels[chosen], rng.integers(2**32, size=2, dtype=np.uint32)
