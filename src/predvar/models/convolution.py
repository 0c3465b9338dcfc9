"""3 x 3 convolutions with SAME zero padding."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float


def convolve(x: Float[Array, "n H W c"], w: Float[Array, "3 3 c h"], stride: int) -> Float[Array, "n P Q h"]:
    """The cross-correlation of images with filters."""
    return jax.lax.conv_general_dilated(x, w, (stride, stride), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))


def patches(x: Float[Array, "n H W c"], stride: int) -> Float[Array, "n P Q 9*c"]:
    """What each output pixel sees: `convolve(x, w) == patches(x) @ w.reshape(9 * c, h)`."""
    pads = jax.lax.padtype_to_pads(x.shape[1:3], (3, 3), (stride, stride), "SAME")
    padded = jnp.pad(x, [(0, 0), *pads, (0, 0)])
    rows, columns = padded.shape[1] - 2, padded.shape[2] - 2
    taps = [padded[:, i : i + rows : stride, j : j + columns : stride] for i in range(3) for j in range(3)]
    return jnp.concatenate(taps, axis=-1)
