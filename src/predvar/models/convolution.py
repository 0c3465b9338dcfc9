"""3 x 3 convolutions with SAME zero padding."""

from functools import partial

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

PIECE_BYTES = 2**19
"""A CPU takes as many images at a time as have patches of this size, which then stay in its cache."""

FEWEST_PIECES = 4
"""Fewer would not pay for compiling the loop."""


def convolve(x: Float[Array, "n H W c"], w: Float[Array, "3 3 c h"], stride: int) -> Float[Array, "n P Q h"]:
    """The cross-correlation of images with filters."""
    if stride == 1:
        return jax.lax.conv_general_dilated(x, w, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
    # XLA's gradient of a strided convolution spends most of its time on a CPU multiplying zeros.
    most = max(1, PIECE_BYTES * stride**2 // (9 * x[0].size * x.dtype.itemsize))
    if jax.default_backend() != "cpu" or len(x) < FEWEST_PIECES * most:
        return _as_product(x, w, stride)
    size = max(count for count in range(1, most + 1) if len(x) % count == 0)
    # The gradient cuts its patches again, which is faster than fetching them from memory.
    piece = jax.checkpoint(partial(_as_product, w=w, stride=stride), prevent_cse=False)
    outputs = jax.lax.map(piece, x.reshape(-1, size, *x.shape[1:]))
    return outputs.reshape(len(x), *outputs.shape[2:])


def _as_product(x: Array, w: Array, stride: int) -> Array:
    seen = patches(x, stride)
    return (seen.reshape(-1, seen.shape[-1]) @ w.reshape(seen.shape[-1], -1)).reshape(*seen.shape[:-1], -1)


def patches(x: Float[Array, "n H W c"], stride: int) -> Float[Array, "n P Q 9*c"]:
    """What each output pixel sees: `convolve(x, w) == patches(x) @ w.reshape(9 * c, h)`.

    The image is cut into stride x stride cells, so that every tap is a contiguous slice.
    """
    count, height, width, channels = x.shape
    (top, _), (left, _) = jax.lax.padtype_to_pads((height, width), (3, 3), (stride, stride), "SAME")
    rows, columns, spare = -(-height // stride), -(-width // stride), 2 // stride
    bottom, right = (rows + spare) * stride - height - top, (columns + spare) * stride - width - left
    padded = jnp.pad(x, [(0, 0), (top, bottom), (left, right), (0, 0)])
    cells = padded.reshape(count, rows + spare, stride, columns + spare, stride * channels)
    taps = [
        cells[
            :, i // stride : i // stride + rows, i % stride, j : j + columns, : min(stride, 3 - j * stride) * channels
        ]
        for i in range(3)
        for j in range(spare + 1)
    ]
    return jnp.concatenate(taps, axis=-1)
