"""Reading examples from an .npz file."""

import math
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np

from predvar.data.own import limits, targets, values
from predvar.data.own.columns import DROP
from predvar.data.own.examples import Examples, Layout
from predvar.data.own.images import conform, resizing
from predvar.data.own.names import listing, quote
from predvar.data.own.numbers import is_number, missing_value
from predvar.errors import PredvarError
from predvar.settings.data import Reading

INPUTS = ("x", "images")
TARGETS = ("y", "labels")

Rows = slice | np.ndarray


def read_training(path: Path, size: int | None, options: Reading) -> Examples:
    given, task = _inputs(path), options.task
    x = _fit(path, given, (size, size, given.shape[3])) if size is not None and given.ndim == 4 else given
    y, skipped = _targets(path, len(x)), _ignored(path, x, options)
    x = np.delete(x, skipped, axis=1) if skipped else x
    rows, notes = _whole_rows(path, [x, y], options)
    x, y, where = x[rows], y[rows], _where(path, np.arange(len(given))[rows])
    if task != "regress" and _is_one_hot(y):
        y, task = y.argmax(axis=1), "classify"

    if task == "regress" or (task == "auto" and y.ndim == 2):
        y, classes = _regression(y, where), tuple[str, ...]()
    elif y.dtype.kind == "U" or y.ndim == 2:
        y, classes = targets.from_names(_class_names(path, y, where, options.missing), where)
        if task == "auto":
            _refuse_numbers_as_text(y, classes, where)
    else:
        y, classes = targets.from_numbers(y, task, where)
    layout = Layout(x.shape[1:], classes=classes, skipped=skipped, kept=tuple(options.keep or ()))
    return _examples(path, given, rows, x, y, layout, notes)


def read_like(path: Path, layout: Layout, labelled: bool, options: Reading) -> Examples:
    if layout.columns:
        raise PredvarError(f"{path}: arrays have no column names to match the training table; use CSV or TSV")
    given = _inputs(path)
    x = _fit(path, given, (layout.shape[0] + len(layout.skipped), *layout.shape[1:]))
    x = np.delete(x, layout.skipped, axis=1) if layout.skipped else x
    if not labelled:
        rows, notes = _whole_rows(path, [x], options)
        return _examples(path, given, rows, x[rows], None, layout, notes)
    y = _targets(path, len(x))
    rows, notes = _whole_rows(path, [x, y], options)
    y, where = y[rows], _where(path, np.arange(len(x))[rows])
    if layout.classes:
        names = _class_names(path, y.argmax(axis=1) if _is_one_hot(y) else y, where, options.missing)
        y = targets.to_labels(names, layout.classes, where)
    else:
        y = _regression(y, where)
    return _examples(path, given, rows, x[rows], y, layout, notes)


def _examples(
    path: Path, given: np.ndarray, rows: Rows, x: np.ndarray, y: np.ndarray | None, layout: Layout, notes: list[str]
) -> Examples:
    resized = resizing(path, [given.shape[1:3]] * len(x), layout.shape) if x.ndim == 4 else ()
    return Examples(x, y, tuple(map(str, np.arange(len(given))[rows])), layout, notes=(*notes, *resized))


def _ignored(path: Path, x: np.ndarray, options: Reading) -> tuple[int, ...]:
    """The columns to leave out. Refuses another that may only number the rows."""
    if x.ndim != 2:
        return ()
    columns = {str(number): column for number, column in enumerate(x.T)}
    for name in [name for name in options.ignore if name not in columns][:1]:
        raise PredvarError(f"{path}: has no column {quote(name)}; an array's are numbered from 0 to {len(columns) - 1}")
    features = [name for name in columns if name not in options.ignore]
    if not features:
        raise PredvarError(f"{path}: every column is ignored")
    doubtful = {name: columns[name] for name in features if name not in (options.keep or ())}
    values.counters(doubtful, len(doubtful) < len(features), lambda name: f"{path}, column {name}")
    return tuple(int(name) for name in columns if name in options.ignore)


def _whole_rows(path: Path, arrays: list[np.ndarray], options: Reading) -> tuple[Rows, list[str]]:
    """The rows without a code for a missing value, and a note on the others. A pixel is never one."""
    gaps = np.zeros(len(arrays[0]), bool)
    for array in (each for each in arrays if each.ndim <= 2 and options.missing):
        coded = (
            np.isin(array, options.missing or ()) if array.dtype.kind == "U" else values.is_code(array, options.missing)
        )
        gaps |= coded.reshape(len(array), -1).any(axis=1)
    if not gaps.any():
        return slice(None), []
    if gaps.all():
        raise PredvarError(f"{path}: every row has a missing value")
    if not options.drop_missing:
        raise missing_value(f"{path}, index {gaps.argmax()}", " or ".join(options.missing or ()), DROP)
    return ~gaps, [f"{path}: dropped {gaps.sum():,} of {len(gaps):,} rows for missing values"]


def _where(path: Path, rows: np.ndarray) -> targets.Where:
    return lambda index: f"{path}, targets at index {rows[index]}"


def _load(path: Path, names: tuple[str, ...]) -> np.ndarray:
    """The one array that has one of these names."""
    try:
        with zipfile.ZipFile(path) as archive:
            stored = {member.removesuffix(".npy"): member for member in archive.namelist()}
            matches = [name for name in stored if name.casefold() in names]
            if len(matches) != 1:
                raise PredvarError(
                    f"{path}: needs exactly one array named {' or '.join(names)}, "
                    f"but holds {listing(list(stored)) or 'nothing'}"
                )
            with archive.open(stored[matches[0]]) as stream:
                return _read_array(stream, f"{path}, array {quote(matches[0])}")
    except PredvarError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise PredvarError(f"{path}: damaged, or not an .npz file as numpy.savez writes it") from error


def _read_array(stream: IO[bytes], where: str) -> np.ndarray:
    """Check an array's header, then read it and check its values."""
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise PredvarError(f"{where}: pickled objects are not read; save .astype(float) or .astype(str)")
    if dtype.kind not in "biufUS":
        raise PredvarError(f"{where}: values of type {dtype} are neither real numbers nor text")
    if not shape or 0 in shape:
        raise PredvarError(f"{where}: the shape {shape} holds no examples")
    limits.check(where, math.prod(shape), limits.ARRAY_VALUES, "values")
    stream.seek(0)
    array = npy.read_array(stream, allow_pickle=False)
    if dtype.kind == "f" and not (finite := np.isfinite(array)).all():
        index = np.unravel_index(finite.argmin(), shape)
        raise PredvarError(f"{where}, index {list(map(int, index))}: {array[index]} is missing or infinite")
    return np.char.decode(array, "utf-8") if dtype.kind == "S" else array


def _inputs(path: Path) -> np.ndarray:
    """The inputs as (N, d) or (N, H, W, C)."""
    x = _load(path, INPUTS)
    if x.dtype.kind == "U":
        raise PredvarError(f"{path}: the inputs are text such as {quote(str(x.flat[0]))}, not numbers")
    if x.ndim > 4:
        raise PredvarError(f"{path}: inputs of shape {x.shape} are not N, N x d, N x H x W or N x H x W x C")
    if x.ndim == 4 and x.shape[1] in (1, 3) and x.shape[3] > 4:
        raise PredvarError(
            f"{path}: inputs of shape {x.shape} seem to have channels first; save x.transpose(0, 2, 3, 1)"
        )
    x = x[..., None] if x.ndim in (1, 3) else x
    return x if x.dtype == np.uint8 and x.ndim == 4 else x.astype(np.float64, copy=False)


def _fit(path: Path, x: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Inputs of the given shape. Only uint8 images can be changed to fit."""
    if x.shape[1:] == shape:
        return x
    problem = f"{path}: examples have the shape {x.shape[1:]}, but {shape} is needed"
    if x.ndim != 4 or len(shape) != 3:
        raise PredvarError(problem)
    if x.dtype != np.uint8 or (x.shape[3] != shape[2] and {x.shape[3], shape[2]} != {1, 3}):
        raise PredvarError(f"{problem}, and only grey or RGB images of type uint8 are converted")
    limits.check(path, len(x) * math.prod(shape), limits.ARRAY_VALUES, "values after resizing")
    return conform(x, shape)


def _targets(path: Path, count: int) -> np.ndarray:
    """The targets as (N,), or as (N, C) with C > 1."""
    y = _load(path, TARGETS)
    if y.ndim > 2 or len(y) != count:
        raise PredvarError(f"{path}: {count} inputs need targets of shape ({count},) or ({count}, C), not {y.shape}")
    y = y.astype(np.int64) if y.dtype == bool else y
    return y[:, 0] if y.shape[1:] == (1,) else y


def _is_one_hot(y: np.ndarray) -> bool:
    return y.ndim == 2 and y.dtype.kind != "U" and bool(np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all())


def _regression(y: np.ndarray, where: targets.Where) -> np.ndarray:
    if y.dtype.kind == "U":
        raise PredvarError(f"{where(0)}: regression needs numbers, not the text {quote(str(y.flat[0]))}")
    return y.astype(np.float64).reshape(len(y), -1)


def _class_names(path: Path, y: np.ndarray, where: targets.Where, codes: Sequence[str] | None) -> list[str]:
    if y.ndim == 2:
        raise PredvarError(f"{path}: targets of shape {y.shape} are neither one class per example nor one-hot")
    return targets.text_names(y.tolist(), where, codes) if y.dtype.kind == "U" else targets.number_names(y)


def _refuse_numbers_as_text(labels: np.ndarray, classes: tuple[str, ...], where: targets.Where) -> None:
    """Refuse mostly numeric text, unless it is a few whole numbers and so classes under either reading."""
    numeric = np.array([is_number(name) for name in classes])[labels]
    few_whole = len(classes) <= targets.MOST_AUTO_CLASSES and all(n.lstrip("-").isdigit() for n in classes)
    if numeric.mean() > 0.5 and not few_whole:
        index = int(numeric.argmin())
        raise PredvarError(
            f"{where(index)}: {quote(classes[labels[index]])} is text in a numeric target; "
            "save numbers, or set the task to classify if these are classes"
        )
