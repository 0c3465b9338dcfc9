"""Arrays on disk: `.npz` without pickles, with a format version. Nested names are joined by slashes."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from predvar.errors import PredvarError

FORMAT = 2
"""Format 2 is that of files with labelled arrays. Prepared sets and weights stay in format 1, and keep their bytes."""


def _leaves(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    for name, value in tree.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{name}/")
        elif value is not None:
            yield f"{prefix}{name}", np.asarray(value)


def save(path: Path, tree: Mapping[str, Any], compressed: bool = False, version: int = 1) -> None:
    """Write nested mappings of arrays, leaving out None. The bytes depend on the arrays alone."""
    leaves: dict[str, Any] = dict(sorted(_leaves(tree)))
    for name, array in leaves.items():
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise PredvarError(f"{name} is not finite: standardise the data, or lower sigma_w or the depth")
    with path.open("wb") as file:
        (np.savez_compressed if compressed else np.savez)(file, allow_pickle=False, format=version, **leaves)


def load(path: Path | BinaryIO, under: str = "") -> dict[str, Any]:
    """Read the whole tree, or only the branch named `under`."""
    tree: dict[str, Any] = {}
    prefix = f"{under}/" if under else ""
    with np.load(path) as file:
        if file["format"] > FORMAT:
            raise PredvarError(f"{path}: written by a newer predvar (array format {file['format']}), so upgrade")
        for name in file.files:
            if name != "format" and name.startswith(prefix):
                *branches, leaf = name.removeprefix(prefix).split("/")
                node = tree
                for branch in branches:
                    node = node.setdefault(branch, {})
                node[leaf] = file[name]
    return tree


def version(path: Path) -> int:
    """The format that a file was written in."""
    with np.load(path) as file:
        return int(file["format"])
