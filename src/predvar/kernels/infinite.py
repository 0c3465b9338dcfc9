"""The NNGP kernel K and the NTK of one output, at infinite width.

    K[l+1] = sigma_w^2 E[phi phi] + sigma_b^2,    T[l+1] = K[l+1] + sigma_w^2 E[phi' phi'] T[l]

A CNN with a dense readout needs only the covariance of each pixel with the same pixel of the other image.
Arrays here have the axes (row, column, point, other point); an MLP is a single pixel.
"""

from collections.abc import Iterator

import numpy as np
from jaxtyping import Float

from predvar.kernels.gaussian import moments
from predvar.models.networks import Network

TILE_VALUES = 2**16
"""Kernels are filled in tiles of about this many values, which stay in the CPU's cache."""


def _as_pixels(net: Network, x: np.ndarray) -> Float[np.ndarray, "H W n c"]:
    x = np.asarray(x, np.float64)
    return np.ascontiguousarray(x.transpose(1, 2, 0, 3)) if net.convolutional else x.reshape(1, 1, len(x), -1)


def _gather(net: Network, layer: int, values: np.ndarray) -> np.ndarray:
    """sigma_w^2 times the mean over the pixels that a unit of `layer` sees."""
    if not net.convolutional or layer > net.depth:
        return net.sigma_w**2 * values.mean(axis=(0, 1), keepdims=True)
    for _ in ("rows", "columns"):
        size = len(values)
        count = -(-size // net.stride)
        first = -(max((count - 1) * net.stride + 3 - size, 0) // 2)
        starts = range(first, first + count * net.stride, net.stride)
        values = np.stack([values[max(start, 0) : start + 3].sum(axis=0) for start in starts], axis=1)
    return net.sigma_w**2 / 9 * values


def _variances(net: Network, pixels: np.ndarray) -> list[Float[np.ndarray, "H W n"]]:
    """Each layer's K(x, x), the readout last."""
    result = [_gather(net, 1, np.mean(pixels**2, axis=-1)) + net.sigma_b**2]
    for layer in range(2, net.depth + 2):
        q = result[-1]
        result.append(_gather(net, layer, moments(net.activation, q, q, q)[0]) + net.sigma_b**2)
    return result


def prior_variance(net: Network, x: np.ndarray) -> Float[np.ndarray, " n"]:
    """K(x, x) for each point."""
    blocks = (x[start : start + 256] for start in range(0, len(x), 256))
    return np.concatenate([_variances(net, _as_pixels(net, block))[-1][0, 0] for block in blocks])


def ntk_diagonal(net: Network, x: np.ndarray) -> Float[np.ndarray, " n"]:
    """T(x, x) for each point."""
    variances = _variances(net, _as_pixels(net, x))
    t = variances[0]
    for layer, q in enumerate(variances[:-1]):
        t = variances[layer + 1] + _gather(net, layer + 2, moments(net.activation, q, q, q)[1] * t)
    return t[0, 0]


def kernels(
    net: Network, x1: np.ndarray, x2: np.ndarray
) -> tuple[Float[np.ndarray, "n1 n2"], Float[np.ndarray, "n1 n2"]]:
    """The NNGP kernel and the NTK."""
    nngp, tangent = np.empty((len(x1), len(x2))), np.empty((len(x1), len(x2)))
    for place, k, t in _tiles(net, x1, x2):
        nngp[place], tangent[place] = k, t
    return nngp, tangent


def ntk(net: Network, x1: np.ndarray, x2: np.ndarray) -> Float[np.ndarray, "n1 n2"]:
    """The NTK alone, in half the memory."""
    tangent = np.empty((len(x1), len(x2)))
    for place, _, t in _tiles(net, x1, x2):
        tangent[place] = t
    return tangent


def _tiles(
    net: Network, x1: np.ndarray, x2: np.ndarray
) -> Iterator[tuple[tuple[slice, slice], np.ndarray, np.ndarray]]:
    """Each tile's rows and columns, and both kernels there."""
    side = max(16, int((TILE_VALUES / (np.prod(x1.shape[1:3]) if net.convolutional else 1)) ** 0.5))

    def strip(x: np.ndarray, start: int) -> tuple[slice, np.ndarray, list[np.ndarray]]:
        pixels = _as_pixels(net, x[start : start + side])
        return slice(start, start + side), pixels, _variances(net, pixels)

    right = [strip(x2, start) for start in range(0, len(x2), side)]
    for start in range(0, len(x1), side):
        rows, pixels1, q1 = strip(x1, start)
        for columns, pixels2, q2 in right:
            if x1 is x2 and columns.start < rows.start:
                continue
            k = t = _gather(net, 1, pixels1 @ pixels2.swapaxes(2, 3)) / pixels1.shape[-1] + net.sigma_b**2
            for layer in range(net.depth):
                value, slope = moments(net.activation, q1[layer][..., None], q2[layer][..., None, :], k)
                k = _gather(net, layer + 2, value) + net.sigma_b**2
                t = k + _gather(net, layer + 2, slope * t)
            yield (rows, columns), k[0, 0], t[0, 0]
            if x1 is x2 and columns.start > rows.start:
                yield (columns, rows), k[0, 0].T, t[0, 0].T
