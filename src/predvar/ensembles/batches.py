"""Minibatches, each a function of (seed, stream, step) alone, so that a resumed training sees the same ones."""

from functools import lru_cache

import numpy as np

_ORDER, _STEP = 0, 1


def _generator(seed: int, stream: int, purpose: int, index: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(stream, purpose, index)))


@lru_cache(maxsize=1)
def _order(seed: int, stream: int, epoch: int, size: int) -> np.ndarray:
    return _generator(seed, stream, _ORDER, epoch).permutation(size)


def augment(images: np.ndarray, crop: int, flip: bool, rng: np.random.Generator) -> np.ndarray:
    """Shift each image by up to `crop` pixels, repeating its border, and mirror half of them."""
    if not crop and not flip:
        return images
    count, height, width, channels = images.shape
    down, right = rng.integers(2 * crop + 1, size=(2, count, 1)) - crop if crop else np.zeros((2, count, 1), int)
    rows, columns = (np.arange(height) + down).clip(0, height - 1), (np.arange(width) + right).clip(0, width - 1)
    if flip:
        columns = np.where(rng.random((count, 1)) < 0.5, columns[:, ::-1], columns)
    # One gather of whole pixels is several times faster than padding, cutting and mirroring in turn.
    starts = (np.arange(count)[:, None] * height + rows) * width
    return images.reshape(-1, channels).take(starts[:, :, None] + columns[:, None, :], axis=0)


def batch(
    x: np.ndarray, size: int, crop: int, flip: bool, seed: int, stream: int, step: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Inputs, their rows in x, and the data of a dropout key. Each epoch drops what does not fill a batch."""
    epoch, position = divmod(step, len(x) // size)
    chosen = _order(seed, stream, epoch, len(x))[position * size : (position + 1) * size]
    rng = _generator(seed, stream, _STEP, step)
    return augment(x[chosen], crop, flip, rng), chosen, rng.integers(2**32, size=2, dtype=np.uint32)
