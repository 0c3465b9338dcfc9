"""Parses the files of every data set into images and labels. Nothing is written to disk."""

import hashlib
import io
import math
import pickle
import struct
import warnings
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from predvar.data import embedded
from predvar.data.catalogue import DataSet, lookup, picture_number
from predvar.data.containers import gunzip, reading, tar_members, zip_member
from predvar.data.libraries import KERAS_MNIST
from predvar.errors import PredvarError

Examples = tuple[np.ndarray, np.ndarray]


def read(name: str, split: str, files: Sequence[Path]) -> Examples:
    """Images (uint8, N x H x W x C) and labels (int64, from 0) in the order of the files."""
    images, labels, _ = read_with_rows(name, split, files)
    return images, labels


def read_with_rows(name: str, split: str, files: Sequence[Path]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Also each example's place in the files, from 0. The two splits of `mnist_5k` share one file."""
    entry = lookup(name, split)
    paths = [Path(file) for file in files]
    if not paths:
        raise PredvarError(f"no files given for the {split} split of {name}")
    if entry.embedded:
        images, labels, rows = embedded.read(name, split, paths)
    else:
        reader = _read_npz if paths[0].suffix == ".npz" else _READERS[entry.format]
        images, labels = reader(entry, split, paths)
        rows = np.arange(len(images))
    return np.require(images, np.uint8, ["C", "W"]), labels.astype(np.int64), rows


def _checked_images(images: np.ndarray, entry: DataSet) -> np.ndarray:
    if images.dtype != np.uint8:
        raise PredvarError(f"images are {images.dtype}, not uint8")
    shaped = images[..., None] if images.ndim == 3 else images
    if shaped.shape[1:] != entry.shape:
        expected = ", ".join(map(str, entry.shape))
        raise PredvarError(f"images have shape {images.shape}, but {entry.title} needs (N, {expected})")
    if len(shaped) == 0:
        raise PredvarError("holds no images")
    return shaped


def _checked_labels(labels: np.ndarray, count: int, entry: DataSet, first: int = 0) -> np.ndarray:
    """One whole number per image, among the set's classes when those are numbered from `first`."""
    if labels.shape not in ((labels.size,), (labels.size, 1)):
        raise PredvarError(f"labels have shape {labels.shape}, not one number per image")
    if labels.size != count:
        raise PredvarError(f"{labels.size} labels for {count} images")
    if labels.dtype.kind not in "iuf" or np.any(labels != np.round(labels)):
        raise PredvarError("labels are not whole numbers")
    last = first + entry.classes - 1
    if labels.min() < first or labels.max() > last:
        raise PredvarError(f"labels run from {labels.min()} to {labels.max()}, outside {first} to {last}")
    return labels.ravel().astype(np.int64)


def _read_npz(entry: DataSet, split: str, files: list[Path]) -> Examples:
    x, y = (f"x_{split}", f"y_{split}") if files[0].name == KERAS_MNIST else ("images", "labels")
    with reading(files[0]):
        if not zipfile.is_zipfile(files[0]):
            raise PredvarError("truncated or corrupt (not an npz archive)")
        with np.load(files[0], allow_pickle=False) as arrays:
            images = _checked_images(_npz_array(arrays, x), entry)
            if entry.classes == 1 and y not in arrays:
                return images, np.zeros(len(images))
            return images, _checked_labels(_npz_array(arrays, y), len(images), entry)


def _npz_array(arrays: np.lib.npyio.NpzFile, key: str) -> np.ndarray:
    if key not in arrays:
        raise PredvarError(f"holds no array named {key!r}, only {arrays.files}")
    try:
        return arrays[key]
    except ValueError as error:
        if "allow_pickle" in str(error):
            raise PredvarError(f"{key!r} holds pickled objects, which are never loaded") from error
        raise


def _read_idx(entry: DataSet, split: str, files: list[Path]) -> Examples:
    """An image file and a label file, or EMNIST's zip archive of them."""
    zipped = files[0].suffix == ".zip"
    if not zipped and len(files) != 2:
        raise PredvarError(f"{files[0]}: {entry.title} needs an image file and a label file")

    def content(path: Path, member: str) -> bytes:
        return zip_member(path, member) if zipped else gunzip(path.read_bytes())

    emnist = entry.format == "emnist"
    first = 1 if emnist else 0
    image_name, label_name = entry.members[split]
    with reading(files[0]):
        images = _checked_images(_idx_array(content(files[0], image_name), 3), entry)
    with reading(files[-1]):
        labels = _checked_labels(_idx_array(content(files[-1], label_name), 1), len(images), entry, first)
    return images.swapaxes(1, 2) if emnist else images, labels - first


def _idx_array(data: bytes, axes: int) -> np.ndarray:
    start = 4 + 4 * axes
    if not data.startswith(bytes([0, 0, 8, axes])):
        raise PredvarError(f"not an IDX file of {'labels' if axes == 1 else 'images'} (wrong magic number)")
    if len(data) < start:
        raise PredvarError("truncated or corrupt (the IDX header is incomplete)")
    shape = struct.unpack(f">{axes}I", data[4:start])
    expected, found = math.prod(shape), len(data) - start
    if found != expected:
        raise PredvarError(f"truncated or corrupt (the header promises {expected} bytes, {found} follow)")
    return np.frombuffer(data, np.uint8, offset=start).reshape(shape)


def _read_cifar(entry: DataSet, split: str, files: list[Path]) -> Examples:
    """The binary or the Python version: its archive, or the batches from it."""
    assert entry.pickles
    published, batches = entry.pickles.batches[split], []
    for path in files:
        with reading(path):
            if ".bin" in path.suffixes:
                batches.append(_cifar_batch(gunzip(path.read_bytes()), entry))
            elif path.name in published:
                batches.append(_pickled_batch(path.read_bytes(), published[path.name], entry))
            elif path.name.startswith(entry.pickles.archive.name.removesuffix(".gz")):
                members = _all_members(path, list(published), f"the Python version of {entry.title}")
                batches += [_pickled_batch(members[name], md5, entry) for name, md5 in published.items()]
            else:
                members = _all_members(path, entry.members[split], f"the binary version of {entry.title}")
                batches += [_cifar_batch(members[name], entry) for name in entry.members[split]]
    images, labels = zip(*batches, strict=True)
    return np.concatenate(images), np.concatenate(labels)


def _all_members(archive: Path, names: Sequence[str], needed: str) -> dict[str, bytes]:
    members = tar_members(archive, names.__contains__)
    if missing := [name for name in names if name not in members]:
        raise PredvarError(f"holds no {missing[0]}; {needed} is needed")
    return members


def _pickled_batch(data: bytes, md5: str, entry: DataSet) -> Examples:
    """A pickle can run code, so the very bytes that are loaded must have the published checksum."""
    if hashlib.md5(data).hexdigest() != md5:
        raise PredvarError(
            f"its checksum is not that of the published {entry.title}, so it is not unpickled; "
            "delete it, or supply the set in another form"
        )
    # NumPy warns of the way in which Python 2 pickled a dtype.
    with warnings.catch_warnings(action="ignore"):
        batch = pickle.loads(data, encoding="latin1")
    labels = batch["fine_labels" if entry.classes == 100 else "labels"]
    return batch["data"].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1), np.array(labels)


def _cifar_batch(data: bytes, entry: DataSet) -> Examples:
    start = 2 if entry.classes == 100 else 1  # CIFAR-100 puts a coarse label before the fine one.
    length = start + math.prod(entry.shape)
    if len(data) % length:
        raise PredvarError(f"truncated or corrupt ({len(data)} bytes do not make {length}-byte records)")
    records = np.frombuffer(data, np.uint8).reshape(-1, length)
    images = _checked_images(records[:, start:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1), entry)
    return images, _checked_labels(records[:, start - 1], len(images), entry)


def _read_svhn(entry: DataSet, split: str, files: list[Path]) -> Examples:
    from scipy.io import loadmat

    with reading(files[0]):
        arrays = loadmat(io.BytesIO(gunzip(files[0].read_bytes())))
        if "X" not in arrays or "y" not in arrays:
            raise PredvarError("holds no arrays X and y; SVHN's cropped digits are needed")
        images = _checked_images(np.moveaxis(arrays["X"], -1, 0), entry)
        return images, _checked_labels(arrays["y"], len(images), entry, first=1) % 10


def _read_pictures(entry: DataSet, split: str, files: list[Path]) -> Examples:
    """An archive of numbered pictures, or the pictures from it."""
    pictures: dict[str, np.ndarray] = {}
    for path in files:
        with reading(path):
            if picture_number(path.name) is not None:
                members = {path.name: path.read_bytes()}
            else:
                members = tar_members(path, lambda name: picture_number(name) is not None)
            if not members:
                raise PredvarError("holds no images named by number, such as 0.jpg")
            pictures |= {name: _picture(name, data, entry) for name, data in members.items()}
    order = sorted(pictures, key=lambda name: (picture_number(name), name))
    return np.stack([pictures[name] for name in order]), np.zeros(len(order))


def _picture(name: str, data: bytes, entry: DataSet) -> np.ndarray:
    height, width, _ = entry.shape
    try:
        with Image.open(io.BytesIO(data), formats=("JPEG", "PNG")) as picture:
            if picture.size != (width, height):
                raise PredvarError(f"{name} is {picture.width} x {picture.height}, not {width} x {height}")
            return np.asarray(picture.convert("RGB"))
    except OSError as error:
        raise PredvarError(f"truncated or corrupt ({name} cannot be decoded)") from error


_READERS = {"idx": _read_idx, "emnist": _read_idx, "cifar": _read_cifar, "svhn": _read_svhn, "pictures": _read_pictures}
