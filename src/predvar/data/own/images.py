"""Decoding and resizing images."""

import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageFile, ImageOps

from predvar.data.own import limits
from predvar.errors import PredvarError
from predvar.wording import some

DEEP_COLOUR = re.compile(r"(RGB[AX]?;16)([BLN])")
"""Pillow's names for colour of 16 bits, with their byte order. It keeps the high bytes alone."""
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def read_image(path: Path) -> np.ndarray:
    """The picture upright and over white, as (H, W, C) from 0 to 255. C is 1 if every pixel is grey, else 3.

    It is uint8, or float32 if it has 16 bits.
    """
    try:
        # Pillow warns of damaged metadata.
        with warnings.catch_warnings(action="ignore"), _own_size_limit(), Image.open(path) as image:
            limits.check(path, image.width * image.height, limits.IMAGE_PIXELS, "pixels")
            # A camera's MPO file is a photograph followed by previews.
            if getattr(image, "n_frames", 1) > 1 and image.format != "MPO":
                raise PredvarError(f"{path}: holds several frames; save one image per file")
            pixels = _pixels(path, image)
    except PredvarError:
        raise
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        cause = getattr(error, "strerror", None) or "damaged, or not in a format that is read, whatever its name says"
        raise PredvarError(f"{path}: {cause}; replace or delete it") from error
    return pixels[..., :1].copy() if (pixels == pixels[..., :1]).all() else pixels


@contextmanager
def _own_size_limit() -> Iterator[None]:
    """Lift Pillow's limit, which is below what some phones take."""
    usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        yield
    finally:
        Image.MAX_IMAGE_PIXELS = usual


def _pixels(path: Path, file: ImageFile.ImageFile) -> np.ndarray:
    deep = bool(file.tile) and DEEP_COLOUR.fullmatch(_raw_mode(file.tile[0].args))
    image = ImageOps.exif_transpose(file)
    if deep:
        levels = (256 * np.asarray(image, np.float32) + _low_bytes(path, *deep.groups())) / 257
        alpha = levels[..., 3:] / 255 if image.mode == "RGBA" else 1
        return levels[..., :3] * alpha + 255 * (1 - alpha)
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image)
        if image.mode == "F" or values.min() < 0 or values.max() > 65535:
            raise PredvarError(f"{path}: 32-bit pixels have no fixed range; save 8 or 16 bits, or use .npz")
        return values.astype(np.float32)[..., None] / 257
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("RGB"))


def _raw_mode(arguments: object) -> str:
    return str(arguments[0] if isinstance(arguments, tuple) and arguments else arguments)


def _low_bytes(path: Path, mode: str, order: str) -> np.ndarray:
    """What Pillow keeps when it is told the opposite byte order."""
    mode += "L" if order == "B" or (order == "N" and sys.byteorder == "big") else "B"
    with Image.open(path) as file:
        file.tile = [t._replace(args=(mode, *t.args[1:]) if isinstance(t.args, tuple) else mode) for t in file.tile]
        return np.asarray(ImageOps.exif_transpose(file))


def resizing(name: Path | str, sizes: Sequence[tuple[int, ...]], shape: tuple[int, ...]) -> tuple[str, ...]:
    """A note, if images of these heights and widths had to be resized to `shape`."""
    changed = Counter(size for size in sizes if size != shape[:2])
    if not changed:
        return ()
    before = some(f"{width} x {height}" for (height, width), _ in changed.most_common())
    return (
        f"{name}: resized {changed.total():,} of {len(sizes):,} images from {before} to {shape[1]} x {shape[0]}. "
        "Resizing alone moves a score, so compare sets that had one size",
    )


def conform(images: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Stretch (N, H, W, C) images, uint8 or float32, to `shape`, converting between grey and RGB."""
    height, width, channels = shape
    if images.shape[1:] == (height, width, channels):
        return images
    if images.shape[3] != channels and {images.shape[3], channels} != {1, 3}:
        raise PredvarError(f"images with {images.shape[3]} channels cannot be converted to {channels}")
    result = np.empty((len(images), *shape), images.dtype)
    for source, converted in zip(images, result, strict=True):
        if source.shape[2] == 3 and channels == 1:
            bands = [
                Image.fromarray(source).convert("L") if source.dtype == np.uint8 else Image.fromarray(source @ LUMA)
            ]
        else:
            bands = [Image.fromarray(band) for band in source.transpose(2, 0, 1)]
        resized = [np.asarray(band.resize((width, height), Image.Resampling.BILINEAR)) for band in bands]
        converted[:] = np.dstack(resized)  # one grey band broadcasts to three
    return result
