"""Reading examples from a folder of images."""

import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from predvar.data.filenames import printable
from predvar.data.own import limits, targets
from predvar.data.own.examples import Examples, Layout
from predvar.data.own.images import conform, read_image, resizing
from predvar.data.own.names import tidy
from predvar.errors import PredvarError

LARGEST_KEPT_SIDE = 64
DEFAULT_SIDE = 32
READABLE = {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif"}
READABLE |= {".pbm", ".pgm", ".ppm", ".pnm", ".jp2", ".tga", ".mpo"}
SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG")
# Passing over these as strays would lose examples without a word.
UNREADABLE = {".heic", ".heif", ".hif", ".jxl", ".svg", ".psd", ".dcm", ".exr"}
UNREADABLE |= {".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".raf", ".orf", ".rw2", ".pef", ".srw", ".x3f"}
SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN"}


def image_files(folder: Path) -> list[Path]:
    """The images at any depth, sorted, without hidden files and other strays."""
    files = sorted(islice(_walk(folder, frozenset()), limits.IMAGES + 1))
    if not files:
        raise PredvarError(f"{folder}: no images in this folder; for a table or arrays, name the file itself")
    if len(files) > limits.IMAGES:
        raise PredvarError(f"{folder}: over the limit of {limits.IMAGES:,} images")
    return files


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    if folder.resolve() in above:  # a link back to a folder that is being read
        return
    for path in folder.iterdir():
        if path.suffix == ".icloud" and Path(path.stem).suffix.lower() in READABLE | UNREADABLE:
            raise PredvarError(f"{path}: stands for an image that is still in iCloud; download the folder first")
        if path.name.startswith(".") or path.name in SYSTEM_FOLDERS:
            continue
        if path.is_dir():
            yield from _walk(path, above | {folder.resolve()})
        elif path.suffix.lower() in READABLE or (not path.suffix and _starts_like_an_image(path)):
            yield path
        elif path.suffix.lower() in UNREADABLE:
            raise PredvarError(f"{path}: {path.suffix} images are not read; convert it to PNG or JPEG")


def _starts_like_an_image(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4).startswith(SIGNATURES)


def read_training(folder: Path, task: str, size: int | None) -> Examples:
    if task == "regress":
        raise PredvarError(f"{folder}: subfolders give classes; for regression on images, use an .npz file")
    files = image_files(folder)
    y, classes = targets.from_names(_class_names(folder, files), lambda index: str(files[index]))
    if size is not None:
        limits.check(folder, len(files) * size * size * 3, limits.ARRAY_VALUES, "values after resizing")

    # Large images shrink as they are read, so that a folder of photographs fits in memory.
    side = size or DEFAULT_SIDE
    images, given = [], []
    for file in files:
        image = read_image(file)
        keep = size is None and max(image.shape[:2]) <= LARGEST_KEPT_SIDE
        given.append(image.shape[:2])
        images.append(image if keep else _conform_one(image, (side, side, image.shape[2])))
    sizes = {image.shape[:2] for image in images}
    height, width = sizes.pop() if len(sizes) == 1 else (side, side)
    shape = (height, width, max(image.shape[2] for image in images))
    x = np.stack([_conform_one(image, shape) for image in images])
    return Examples(x, y, _rows(folder, files), Layout(shape, classes=classes), notes=resizing(folder, given, shape))


def read_like(folder: Path, layout: Layout, labelled: bool) -> Examples:
    if len(layout.shape) != 3 or layout.shape[2] not in (1, 3):
        kind = "a CSV or TSV table" if layout.columns else "an .npz file"
        raise PredvarError(f"{folder}: images cannot match examples of shape {layout.shape}; use {kind}")
    if labelled and not layout.classes:
        raise PredvarError(f"{folder}: subfolders give classes, not regression targets; use an .npz file")
    files = image_files(folder)
    limits.check(folder, len(files) * math.prod(layout.shape), limits.ARRAY_VALUES, "values after resizing")
    y = None
    if labelled:
        y = targets.to_labels(_class_names(folder, files), layout.classes, lambda index: str(files[index]))
    images, given = [], []
    for image in map(read_image, files):
        given.append(image.shape[:2])
        images.append(_conform_one(image, layout.shape))
    return Examples(np.stack(images), y, _rows(folder, files), layout, notes=resizing(folder, given, layout.shape))


def _conform_one(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return conform(image[None], shape)[0]


def _rows(folder: Path, files: list[Path]) -> tuple[str, ...]:
    return tuple(printable(file.relative_to(folder).as_posix()) for file in files)


def _class_names(folder: Path, files: list[Path]) -> list[str]:
    """Each image's subfolder. Deeper ones are refused: train/cat/1.png must not be of class 'train'."""
    for file in files:
        depth = len(file.relative_to(folder).parts)
        if depth == 1:
            raise PredvarError(f"{file}: has no class; put each image in a subfolder named after its class")
        if depth > 2:
            raise PredvarError(
                f"{file}: nested too deep to tell its class; name the folder that holds the class folders, "
                "with the images directly in them"
            )
    return [tidy(printable(file.parent.name)) for file in files]
