"""One member by neural-tangents: `peer.py CASE.npz OUTPUT.npy REPEATS PRECISION`.

It gives the `lin` prediction or, if the case has a `reference` kernel, the signals of the first-order terms.
"""

import sys
from collections.abc import Callable
from typing import Any

import jax
import neural_tangents as nt
import numpy as np
import scipy.linalg
from neural_tangents import stax
from timing import measure


def first_order(
    apply: Any, params: Any, x_train: np.ndarray, x: np.ndarray, y: np.ndarray, reference: np.ndarray
) -> Callable[[], np.ndarray]:
    """By NTK-vector products, which never form the member's kernel. They follow predvar's algebra."""
    count, both, function = len(x_train), np.concatenate([x_train, x]), jax.jit(apply)
    inverse, cross = np.linalg.inv(reference[:count]), reference[count:]
    products = jax.jit(lambda w, a, b, vectors: jax.vmap(nt.empirical_ntk_vp_fn(apply, a, b, w))(vectors))

    def job() -> np.ndarray:
        f = np.asarray(function(params, both))
        alpha = inverse @ np.stack([y, f[:count]])
        once = np.asarray(products(params, both, x_train, alpha))
        first = inverse @ once[:, :count]
        twice = np.asarray(products(params, both, x_train, (first - alpha)[1:]))
        own = np.concatenate([f[None], once, twice])[:, count:]
        return own - cross @ np.concatenate([alpha[1:], first, inverse @ twice[:, :count]])

    return job


def main(path: str, output: str, repeats: str, precision: str) -> None:
    jax.config.update("jax_enable_x64", precision == "float64")
    case = dict(np.load(path))
    x_train, x = case["x_train"].astype(precision), case["x"].astype(precision)
    y, width, block = case["y"], len(case["b1"]), int(case.get("block", 0))
    scales = {"W_std": 2**0.5, "b_std": 1.0, "parameterization": "ntk"}
    phi = stax.Elementwise(jax.nn.softplus)
    weights = [(case[f"W{i}"].astype(precision), case[f"b{i}"].astype(precision)) for i in (1, 2, 3)]
    if case["W1"].ndim == 4:
        hidden = stax.Conv(width, (3, 3), (2, 2), "SAME", **scales)
        _, apply, _ = stax.serial(hidden, phi, hidden, phi, stax.Flatten(), stax.Dense(y.shape[1], **scales))
        params = [weights[0], (), weights[1], (), (), weights[2]]
    else:
        hidden = stax.Dense(width, **scales)
        _, apply, _ = stax.serial(hidden, phi, hidden, phi, stax.Dense(y.shape[1], **scales))
        params = [weights[0], (), weights[1], (), weights[2]]
        x_train, x = x_train.reshape(len(x_train), -1), x.reshape(len(x), -1)
    params, function = jax.device_put(params), jax.jit(apply)
    if "reference" in case:
        measure(first_order(apply, params, x_train, x, y, case["reference"]), int(repeats), output)
        return
    best = nt.NtkImplementation.STRUCTURED_DERIVATIVES
    ntk = jax.jit(nt.empirical_ntk_fn(apply, trace_axes=(), vmap_axes=0, implementation=best))
    contract = jax.jit(lambda kernel, alpha: jax.numpy.einsum("ijab,jb->ia", kernel, alpha))

    def job() -> np.ndarray:
        rows = [np.asarray(ntk(x_train[i : i + block], x_train, params)) for i in range(0, len(x_train), block)]
        gram = np.concatenate([row.transpose(0, 2, 1, 3) for row in rows], dtype=np.float64).reshape(y.size, y.size)
        factor = scipy.linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
        alpha = scipy.linalg.cho_solve(factor, (y - np.asarray(function(params, x_train))).ravel()).reshape(y.shape)
        changes = [contract(ntk(x[i : i + block], x_train, params), alpha) for i in range(0, len(x), block)]
        return np.asarray(function(params, x)) + np.concatenate(changes)

    measure(job, int(repeats), output)


if __name__ == "__main__":
    main(*sys.argv[1:])
