"""Decoding and resizing images."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from predvar.data.own import limits
from predvar.errors import PredvarError


def read_image(path: Path) -> np.ndarray:
    """The picture upright and over white, as uint8 (H, W, C). C is 1 if every pixel is grey, else 3."""
    try:
        # Pillow warns of damaged metadata.
        with warnings.catch_warnings(action="ignore"), _own_size_limit(), Image.open(path) as image:
            limits.check(path, image.width * image.height, limits.IMAGE_PIXELS, "pixels")
            # A camera's MPO file is a photograph followed by previews.
            if getattr(image, "n_frames", 1) > 1 and image.format != "MPO":
                raise PredvarError(f"{path}: holds several frames; save one image per file")
            pixels = _eight_bit(path, ImageOps.exif_transpose(image))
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


def _eight_bit(path: Path, image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image)
        if image.mode == "F" or values.min() < 0 or values.max() > 65535:
            raise PredvarError(f"{path}: 32-bit pixels have no fixed range; save 8 or 16 bits, or use .npz")
        return np.round(values / 257).astype(np.uint8)[..., None]
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("RGB"))


def conform(images: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Stretch uint8 (N, H, W, C) images to `shape`, converting between grey and RGB."""
    height, width, channels = shape
    if images.shape[1:] == (height, width, channels):
        return images
    if images.shape[3] != channels and {images.shape[3], channels} != {1, 3}:
        raise PredvarError(f"images with {images.shape[3]} channels cannot be converted to {channels}")
    result = np.empty((len(images), *shape), np.uint8)
    for source, converted in zip(images, result, strict=True):
        if source.shape[2] == 3 and channels == 1:
            bands = [Image.fromarray(source).convert("L")]
        else:
            bands = [Image.fromarray(band) for band in source.transpose(2, 0, 1)]
        resized = [np.asarray(band.resize((width, height), Image.Resampling.BILINEAR)) for band in bands]
        converted[:] = np.dstack(resized)  # one grey band broadcasts to three
    return result
