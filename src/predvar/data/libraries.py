"""Where torchvision and Keras leave the sets that they download."""

import os
from collections.abc import Iterator
from pathlib import Path

from predvar.data.catalogue import Entry

KERAS_MNIST = "mnist.npz"
SUBFOLDERS = {
    "mnist": ("MNIST/raw",),
    "fashion_mnist": ("FashionMNIST/raw", "fashion-mnist"),
    "kmnist": ("KMNIST/raw",),
    "emnist_letters": ("EMNIST/raw",),
    "cifar10": ("", "cifar-10-batches-py-target"),
    "cifar100": ("", "cifar-100-python-target"),
    "svhn": ("", "SVHN"),
}
"""Under a library's root: torchvision's, then any other. Keras 2 unpacks CIFAR where torchvision does."""


def roots() -> dict[str, Path]:
    """By the name that a record gives them. torchvision has no default, but its tutorials all pass `data`."""
    keras = Path(os.environ.get("KERAS_HOME") or "~/.keras").expanduser().absolute()
    return {"./data": Path("data").absolute(), "Keras": keras / "datasets"}


def layouts(name: str, entry: Entry, split: str, root: Path) -> Iterator[tuple[Path, tuple[str, ...]]]:
    """Each folder under `root` and list of files that would make up the split, in order of preference."""
    for folder in (root / inner for inner in SUBFOLDERS.get(name, ())):
        if entry.pickles:
            yield folder / entry.pickles.folder, tuple(entry.pickles.batches[split])
            # torchvision leaves an interrupted download under its final name.
            archive = folder / entry.pickles.archive.name
            if archive.is_file() and archive.stat().st_size == entry.pickles.archive.size:
                yield folder, (archive.name,)
        else:
            if split in entry.members:
                yield folder, entry.members[split]
            yield folder, tuple(remote.name for remote in entry.remotes[split])
    if name == "mnist":
        yield root, (KERAS_MNIST,)
