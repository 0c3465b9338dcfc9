"""The entry points: choose the reader for a path."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from predvar.data.own import arrays, folders, tables, values
from predvar.data.own.examples import Examples, Layout
from predvar.errors import PredvarError
from predvar.settings.data import Reading

TASKS = ("auto", "classify", "regress")
TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ""}


def load_training(
    path: Path, target: str | None = None, task: str = "auto", size: int | None = None, **options: Any
) -> Examples:
    """Read a training set. The arguments are the fields of `Reading`: `size` is for images, `task` for any data."""
    if task not in TASKS:
        raise PredvarError(f"{path}: the task must be auto, classify or regress, not {task!r}")
    if size is not None and size < 1:
        raise PredvarError(f"{path}: the image size must be at least 1, not {size}")
    reading = Reading.model_validate(options | {"target": target, "task": task})
    with _reading(path) as kind:
        if kind == "folder":
            examples = folders.read_training(path, task, size)
        elif kind == "arrays":
            examples = arrays.read_training(path, size, reading)
        else:
            examples = tables.read_training(path, reading)
    return values.checked(path, examples, reading, training=True)


def load_like(path: Path, layout: Layout, labelled: bool = False, **options: Any) -> Examples:
    """Read evaluation data in the form of a training set, with targets only if `labelled`."""
    reading = Reading(**options)
    with _reading(path) as kind:
        if kind == "folder":
            examples = folders.read_like(path, layout, labelled)
        else:
            examples = (tables if kind == "table" else arrays).read_like(path, layout, labelled, reading)
    return values.checked(path, examples, reading, training=False)


def files_of(path: Path) -> list[Path]:
    """The files that reading `path` would use, sorted. None is parsed."""
    with _reading(path) as kind:
        return folders.image_files(path) if kind == "folder" else [path]


@contextmanager
def _reading(path: Path) -> Iterator[str]:
    """Give the kind of data at `path`, and report the system's refusals as our own."""
    try:
        yield _kind(path)
    except OSError as error:
        raise PredvarError(f"{error.filename or path}: cannot be read: {error.strerror or error}") from error


def _kind(path: Path) -> str:
    if path.is_dir():
        return "folder"
    if not path.exists():
        raise PredvarError(f"{path}: no such file or folder")
    if path.suffix.lower() == ".npz":
        return "arrays"
    if path.suffix.lower() in TABLE_SUFFIXES:
        return "table"
    raise PredvarError(f"{path}: {path.suffix} files are not read; use CSV, TSV, .npz or a folder of images")
