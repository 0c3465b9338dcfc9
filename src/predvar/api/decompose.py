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
    """The NNGP kernel and the NTK of one output of `net` at infinite width.

    Args:
        net: A `predvar.MLP` or `predvar.CNN`. Its width and its number of outputs do not matter.
        x1: n1 inputs, along the first axis.
        x2: n2 inputs of the same shape, or else `x1` again.

    Returns:
        The NNGP kernel and the NTK, each of shape (n1, n2), in float64.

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
    standardise_targets: bool = True,
    first_order: bool = False,
    reference_draws: int = 64,
    progress: bool = True,
) -> xr.Dataset:
    """Split the predictive variance of a linearly trained ensemble at each evaluation point.

    Args:
        net: A `predvar.MLP` or `predvar.CNN`, any other Linen module, or a function from `nnx.Rngs` to an NNX module.
        x_train: The training inputs, along the first axis. They are used as they are, so standardise them.
        y_train: A target for each input and output. Classes are one-hot, or -1 and +1 on a single output.
        x_eval: The points at which the variance is split.
        members: The size of the ensemble.
        seed: Picks the members' initial weights.
        ridge: A share of the reference kernel's mean diagonal. "auto" takes the one with the least leave-one-out
            error, and with 0 members fit every target exactly, as in the paper.
        standardise_targets: Whether real-valued targets are fitted in standard units. Classes are fitted as they are,
            and the result is in the targets' own units either way.
        first_order: Solve no member, which suits thousands of training points. Of the variances and terms, the
            result then has only `limit`, `v_a`, `v_c`, `v_i` and `v_cor`.
        reference_draws: For a model that is not built in, how many draws are averaged into the reference kernel.
        progress: Whether long work shows a bar in a terminal or notebook.

    Returns:
        A dataset over `point`. It holds `mean`, the variances `lin`, `lin_a`, `lin_c` and `lin_i`, the terms `v_a`,
        `v_c`, `v_i`, `v_cor` and `v_res`, and a standard error `<name>_se` for each. `half_width` is that of a new
        target's 95 % interval around `mean`. For a built-in network, `limit` is the exact functional noise at
        infinite width. `mean` and `half_width` are also over `output`, and variances are means over the outputs.
        The attributes hold the `ridge` that was used and `noise_variance`, the mean squared leave-one-out error.

    Example:
        >>> import numpy as np, predvar
        >>> rng = np.random.default_rng(0)
        >>> x = rng.normal(size=(60, 1))
        >>> y = np.sin(2 * x) + 0.3 * rng.normal(size=x.shape)
        >>> result = predvar.decompose(predvar.MLP(width=512), x, y, [[0.0], [6.0]], members=16)
        >>> near, far = result["limit"].values
        >>> bool(far > 10 * near)
        True
    """
    standardise = None if standardise_targets else False
    ensemble = LinearEnsemble(
        net, x_train, y_train, x_eval, members, seed, ridge, reference_draws, first_order, standardise
    )
    outcome, remedy = ensemble.decompose(progress), "a larger ridge" if ridge == "auto" else 'ridge="auto"'
    for sentence in outcome.cautions.sentences("Rows {} and {} of x_train".format, remedy):
        warnings.warn(sentence, stacklevel=2)
    return outcome.result
