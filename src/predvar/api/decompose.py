"""`predvar.decompose` and `predvar.infinite_kernels`."""

import warnings
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from predvar.api import inputs
from predvar.api.ensemble import LinearEnsemble, Ridge
from predvar.errors import PredvarError
from predvar.kernels import infinite
from predvar.models.networks import Network, architecture_of, weight_shapes


def infinite_kernels(net: Network, x1: ArrayLike, x2: ArrayLike | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The NNGP kernel and the NTK of one output of `net` at infinite width, each of shape (n1, n2).

    Example:
        >>> import predvar
        >>> nngp, ntk = predvar.infinite_kernels(predvar.MLP(depth=1), [[0.0], [1.0]])
        >>> ntk.diagonal().round(6).tolist()
        [3.0, 7.0]
    """
    if architecture_of(net) is None:
        raise PredvarError("infinite-width kernels are known for predvar.MLP and predvar.CNN only")
    left, right = inputs.matching(("x1", "x2"), x1, x1 if x2 is None else x2)
    weight_shapes(net, left.shape[1:])
    return infinite.kernels(net, left, right)


def decompose(
    net: Any,
    x_train: ArrayLike,
    y_train: ArrayLike,
    x_eval: ArrayLike,
    members: int = 256,
    seed: int = 0,
    *,
    ridge: Ridge = "auto",
    first_order: bool = False,
    reference_draws: int = 64,
    progress: bool = True,
) -> xr.Dataset:
    """Split the predictive variance of a linearly trained ensemble at each evaluation point.

    `net` is a `predvar.MLP` or `predvar.CNN`, any other Linen module, or a function from `nnx.Rngs` to an
    NNX module. For the last two the reference kernel is the mean of `reference_draws` separate draws, and
    no symmetry is assumed. Work that takes more than a few seconds shows a bar in a terminal or notebook,
    unless `progress` is false.

    `ridge` is a share of the reference kernel's mean diagonal, and "auto" takes the one with the least leave-one-out
    error. With 0, members fit every target exactly, as in the paper.

    The result holds `mean`, the variances `lin`, `lin_a`, `lin_c` and `lin_i`, the terms `v_a`, `v_c`, `v_i`,
    `v_cor` and `v_res`, and a standard error `<name>_se` for each. Variances are means over the outputs. Its
    attributes hold the `ridge` that was used and `noise_variance`, the mean squared leave-one-out error.
    A warning says if the network is too narrow for the terms to describe it.

    With `first_order`, no member is solved, which suits thousands of training points. The result then has `mean` at
    infinite width, `v_a`, `v_c`, `v_i` and `v_cor`.

    Example:
        >>> import numpy as np, predvar
        >>> rng = np.random.default_rng(0)
        >>> x = rng.normal(size=(60, 1))
        >>> y = np.sin(2 * x) + 0.3 * rng.normal(size=x.shape)
        >>> result = predvar.decompose(predvar.MLP(width=512), x, y, [[0.0], [6.0]], members=16)
        >>> near, far = result["lin"].values
        >>> bool(far > 10 * near)
        True
        >>> half_width = 1.96 * np.sqrt(result["lin"] + result.noise_variance)  # of a new target's 95 % interval
    """
    ensemble = LinearEnsemble(net, x_train, y_train, x_eval, members, seed, ridge, reference_draws, first_order)
    outcome, remedy = ensemble.decompose(progress), "a larger ridge" if ridge == "auto" else 'ridge="auto"'
    for sentence in outcome.cautions.sentences("Rows {} and {} of x_train".format, remedy):
        warnings.warn(sentence, stacklevel=2)
    return outcome.result
