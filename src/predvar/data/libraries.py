"""Where torchvision and Keras leave the sets that they download."""

import math
import os
import pickle
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from predvar.data.catalogue import DataSet

KERAS_MNIST = "mnist.npz"


def roots() -> dict[str, Path]:
    """By the name that a record gives them. torchvision has no default, but its tutorials all pass `data`."""
    keras = Path(os.environ.get("KERAS_HOME") or "~/.keras").expanduser().absolute()
    return {"./data": Path("data").absolute(), "Keras": keras / "datasets"}


def layouts(name: str, entry: DataSet, split: str, root: Path) -> Iterator[tuple[Path, Sequence[str]]]:
    """Each folder under `root` and list of files that would make up the split, in order of preference."""
    for folder in (root / inner for inner in entry.library_folders):
        if entry.pickles:
            yield folder / entry.pickles.folder, tuple(entry.pickles.batches[split])
            yield folder, (entry.pickles.archive.name,)
        else:
            if split in entry.members:
                yield folder, entry.members[split]
            yield folder, tuple(remote.name for remote in entry.remotes[split])
    if name == "mnist":
        yield root, (KERAS_MNIST,)


def is_whole(file: Path, entry: DataSet) -> bool:
    """Whether a file is there and not cut off. These libraries write under the final name from the first byte."""
    if not file.is_file():
        return False
    published = [remote for split in entry.sizes for edition in entry.editions(split) for remote in edition]
    size = file.stat().st_size
    if sizes := [remote.size for remote in published if remote.name == file.name]:
        return size in sizes
    if file.name == KERAS_MNIST:
        return zipfile.is_zipfile(file)
    with file.open("rb") as stream:
        if entry.pickles:
            stream.seek(max(size - 1, 0))
            return stream.read() == pickle.STOP
        axes = int.from_bytes(stream.read(4)[3:])
        return size >= 4 + 4 * axes + math.prod(int.from_bytes(stream.read(4)) for _ in range(axes))
