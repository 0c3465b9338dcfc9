"""`predvar.isolate`."""

from typing import Any

import flax.linen as nn

from predvar.api.inputs import whole_number
from predvar.ensembles.constructions import FUNCTIONAL, KERNEL, PLAIN
from predvar.ensembles.isolation import linen
from predvar.errors import PredvarError

KEPT = {"kernel": KERNEL, "function": FUNCTIONAL, "both": PLAIN}


def isolate(model: Any, keep: str = "kernel", seed: int = 0) -> Any:
    """Remove one noise source from the members that a Flax model gives.

    A Linen module becomes a Linen module, and a function that builds an NNX module becomes another such function.
    Initialise each member with its own key, and train it as usual.

    With `keep="kernel"`, all members start as the zero function and differ in their kernel. With `"function"`,
    they train the same weights, which `seed` picks, and each starts as its own function. `"both"` is the ordinary
    ensemble. Frozen draws lie outside `params` and `nnx.Param`, so no optimiser touches them.

    >>> import flax.linen as nn, jax, predvar
    >>> net = predvar.isolate(nn.Dense(1), keep="kernel")
    >>> x = jax.numpy.ones((2, 3))
    >>> variables = net.init(jax.random.key(7), x)
    >>> sorted(variables), net.apply(variables, x).tolist()
    (['frozen', 'params'], [[0.0], [0.0]])
    """
    if not isinstance(keep, str) or keep not in KEPT:
        raise PredvarError(f"keep must be 'kernel', 'function' or 'both', not {keep!r}")
    whole_number("seed", seed, least=0)
    if isinstance(model, nn.Module) and model.scope is None:
        return linen.IsolatedLinen(linen.Blueprint(model, KEPT[keep], seed))

    from flax import nnx  # slow to import

    from predvar.ensembles.isolation.nnx import isolated

    if isinstance(model, nn.Module | nnx.Module):
        raise PredvarError(
            "this module already has its weights, and a member needs draws of its own: "
            "pass an unbound Linen module, or a function that builds the NNX module"
        )
    if not callable(model) or (isinstance(model, type) and issubclass(model, nn.Module)):
        raise PredvarError(f"pass an instance of a Linen module or a function that builds an NNX module, not {model!r}")
    return isolated(model, KEPT[keep], seed)
