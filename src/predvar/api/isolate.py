"""`predvar.isolate`."""

from collections.abc import Mapping
from typing import Any

import flax.linen as nn

from predvar.api.inputs import refuse_torch, whole_number
from predvar.choices.constructions import FUNCTIONAL, KERNEL, PLAIN
from predvar.ensembles.isolation import linen
from predvar.errors import PredvarError

KEPT = {"kernel": KERNEL, "function": FUNCTIONAL, "both": PLAIN}


def isolate(model: Any, keep: str = "kernel", seed: int = 0, pretrained: Mapping[Any, Any] | None = None) -> Any:
    """Remove one noise source from the members that a Flax model gives.

    A Linen module becomes a Linen module, and a function that builds an NNX module becomes another such function.
    Initialise each member with its own key, and train it as usual.

    With `keep="kernel"`, all members start as the zero function and differ in their kernel. With `"function"`,
    they train the same weights, which `seed` picks, and each starts as its own function. `"both"` is the ordinary
    ensemble. Frozen draws lie outside `params` and `nnx.Param`, so no optimiser touches them.

    `pretrained` is a part of the parameter tree, such as `{"body": params}`. It is laid over every draw, trained or
    frozen. Editing a member's parameters after it is made does not reach its frozen copies.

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
    refuse_torch(model, "build its members as docs/python.md shows, and pass their predictions to `differences`")
    if not isinstance(pretrained, Mapping | None):
        raise PredvarError(
            f"pretrained must be a dictionary such as {{'body': params}}, not {type(pretrained).__name__}"
        )
    if isinstance(model, nn.Module) and model.scope is None:
        return linen.IsolatedLinen(
            linen.Blueprint(model, KEPT[keep], seed, linen.Pretrained(pretrained) if pretrained else None)
        )

    from flax import nnx  # slow to import

    from predvar.ensembles.isolation.nnx import isolated

    if isinstance(model, nn.Module | nnx.Module):
        raise PredvarError(
            "this module already has its weights, and a member needs draws of its own: "
            "pass an unbound Linen module, or a function that builds the NNX module"
        )
    if not callable(model) or (isinstance(model, type) and issubclass(model, nn.Module)):
        raise PredvarError(f"pass an instance of a Linen module or a function that builds an NNX module, not {model!r}")
    return isolated(model, KEPT[keep], seed, pretrained)
