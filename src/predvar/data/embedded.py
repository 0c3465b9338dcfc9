"""The three sets that are built from data files of installed packages."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from predvar.data.containers import reading
from predvar.errors import PredvarError

SIDE = 28
DIGIT_BOX = 20
PATCH_STRIDE = 20


def read(name: str, split: str, files: Sequence[Path]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Images (N x 28 x 28 x 1) and labels of an embedded set, and the row of each in its file."""
    if name == "photo_patches":
        images = np.concatenate([_patches(file) for file in files])
        labels = np.zeros(len(images), np.int64)
    elif name == "digits":
        small, labels = _table(files[0], side=8)
        images = np.stack([_like_mnist(digit) for digit in small])
    else:
        images, labels = _table(files[0], side=SIDE)
    rows = np.arange(len(images))
    if name == "mnist_5k":
        rows = rows[_held_out(images, labels) == (split == "test")]
    return images[rows, ..., None], labels[rows], rows


def _table(path: Path, side: int) -> tuple[np.ndarray, np.ndarray]:
    """A CSV file whose rows hold the pixels of a digit and then its label."""
    with reading(path):
        table = np.loadtxt(path, delimiter=",", dtype=np.uint8, ndmin=2)
        if table.shape[1] != side * side + 1:
            raise PredvarError(f"rows hold {table.shape[1]} numbers, not {side * side + 1}")
        if table[:, -1].max() > 9:
            raise PredvarError("labels are outside 0 to 9")
    return table[:, :-1].reshape(-1, side, side), table[:, -1]


def _held_out(images: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Marks the last fifth of each class, in order of the images' sha256."""
    held_out = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label).tolist()
        members.sort(key=lambda i: hashlib.sha256(images[i].tobytes()).digest())
        held_out[members[len(members) * 4 // 5 :]] = True
    return held_out


def _like_mnist(digit: np.ndarray) -> np.ndarray:
    """Enlarge 8 x 8 ink counts (0 to 16) to a 20 x 20 box, with its centre of mass at pixel (14, 14)."""
    grey = Image.fromarray(np.rint(digit * (255 / 16)).astype(np.uint8))
    box = np.asarray(grey.resize((DIGIT_BOX, DIGIT_BOX), Image.Resampling.BICUBIC))
    centre = np.array([box.sum(axis=1), box.sum(axis=0)]) @ np.arange(DIGIT_BOX) / box.sum()
    top, left = np.clip(np.rint(SIDE / 2 - centre), 0, SIDE - DIGIT_BOX).astype(int)
    image = np.zeros((SIDE, SIDE), np.uint8)
    image[top : top + DIGIT_BOX, left : left + DIGIT_BOX] = box
    return image


def _patches(path: Path) -> np.ndarray:
    """Grey squares on a regular grid over a photo, row by row."""
    with reading(path), Image.open(path) as photo:
        windows = sliding_window_view(np.asarray(photo.convert("L")), (SIDE, SIDE))
    return windows[::PATCH_STRIDE, ::PATCH_STRIDE].reshape(-1, SIDE, SIDE)
