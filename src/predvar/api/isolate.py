"""`predvar.isolate`."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import flax.linen as nn

from predvar.api.inputs import refuse_torch, whole_number
from predvar.choices.constructions import FUNCTIONAL, KERNEL, PLAIN, PRIOR, UNPAIRED, Construction
from predvar.ensembles.isolation import linen
from predvar.errors import PredvarError
from predvar.models.adapters import is_nnx

KEPT = {"kernel": KERNEL, "function": FUNCTIONAL, "both": PLAIN, "unpaired": UNPAIRED, "prior": PRIOR}


def isolate(
    model: Any, keep: str = "kernel", seed: int = 0, pretrained: Mapping[Any, Any] | None = None, *, scale: float = 1.0
) -> Any:
    """Remove one noise source from the members that a Flax model gives, by adding and subtracting frozen copies of it.

    Args:
        model: A Linen module, or a function that builds an NNX module. It returns logits or regression outputs.
        keep: With "kernel", all members start as the zero function and differ in their kernel. With "function", they
            train the same weights, and each starts as its own function. "both" is the ordinary ensemble. Two controls
            remove nothing: "unpaired" replaces a member's initial function by another draw, and "prior" adds one.
        seed: Picks the weights that the members of `keep="function"` share.
        pretrained: A part of the parameter tree, such as `{"body": params}`, which is laid over every draw, trained
            or frozen. Editing a member's parameters after it is made does not reach its frozen copies.
        scale: The factor of the function that "function", "unpaired" and "prior" add.

    Returns:
        A Linen module, or a function with the arguments of `model`. Initialise each member with its own key, and train
        it as usual. Frozen draws lie outside `params` and `nnx.Param`, so no optimiser touches them.

    Example:
        >>> import flax.linen as nn, jax, predvar
        >>> net = predvar.isolate(nn.Dense(1), keep="kernel")
        >>> x = jax.numpy.ones((2, 3))
        >>> variables = net.init(jax.random.key(7), x)
        >>> sorted(variables), net.apply(variables, x).tolist()
        (['frozen', 'params'], [[0.0], [0.0]])
    """
    construction = _construction(keep, scale)
    whole_number("seed", seed, least=0)
    refuse_torch(model, "build its members as docs/python.md shows, and pass their predictions to `differences`")
    if not isinstance(pretrained, Mapping | None):
        raise PredvarError(
            f"pretrained must be a dictionary such as {{'body': params}}, not {type(pretrained).__name__}"
        )
    if isinstance(model, nn.Module) and model.scope is None:
        return linen.IsolatedLinen(
            linen.Blueprint(model, construction, seed, linen.Pretrained(pretrained) if pretrained else None)
        )
    if isinstance(model, nn.Module) or is_nnx(type(model)):
        raise PredvarError(
            "this module already has its weights, and a member needs draws of its own: "
            "pass an unbound Linen module, or a function that builds the NNX module"
        )
    if not callable(model) or (isinstance(model, type) and issubclass(model, nn.Module)):
        raise PredvarError(f"pass an instance of a Linen module or a function that builds an NNX module, not {model!r}")

    from predvar.ensembles.isolation.nnx import isolated  # a Linen model needs no NNX

    return isolated(model, construction, seed, pretrained)


def _construction(keep: Any, scale: Any) -> Construction:
    if not isinstance(keep, str) or keep not in KEPT:
        raise PredvarError(
            f"keep must be 'kernel', 'function' or 'both', or the control 'unpaired' or 'prior', not {keep!r}"
        )
    if not isinstance(scale, Real) or isinstance(scale, bool) or not 0 < float(scale) < math.inf:
        raise PredvarError(f"scale must be a number above 0, not {scale!r}")
    construction = KEPT[keep].scaled(float(scale))
    if float(scale) != 1 and construction == KEPT[keep]:
        raise PredvarError(
            f"keep={keep!r} adds no function, so it takes no scale: 'function', 'unpaired' and 'prior' do"
        )
    return construction
