"""Users' own Flax models, Linen or NNX, as two pure functions.

Layers that ask for a narrower float type are run in float64: their rounding would pass for kernel noise.
"""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

from predvar.errors import PredvarError


class Pure(NamedTuple):
    """`initialise(key, x)` gives the parameters and the fixed state, which `apply(params, fixed, x)` takes."""

    initialise: Callable[[jax.Array, jax.Array], tuple[Any, Any]]
    apply: Callable[[Any, Any, jax.Array], Any]


def is_nnx(kind: Any) -> bool:
    """Whether this is the class of an NNX module, found without importing NNX."""
    return isinstance(kind, type) and any(
        base.__name__ == "Module" and base.__module__.startswith("flax.nnx") for base in kind.__mro__
    )


def adapt(model: Any) -> Pure:
    """`model` is a Linen module, or a function from `nnx.Rngs` to an NNX module."""
    if isinstance(model, nn.Module):
        return _linen(model)
    if is_nnx(type(model)):
        raise PredvarError(
            "a built NNX module has one fixed set of weights, so there is no noise to measure: "
            f"pass a function that builds it, such as `lambda rngs: {type(model).__name__}(..., rngs=rngs)`"
        )
    if isinstance(model, type) and issubclass(model, nn.Module):
        raise PredvarError(f"pass an instance of the Linen module, `{model.__name__}(...)`, and not its class")
    if not callable(model):
        raise PredvarError(f"the model must be a Flax module, not {type(model).__name__}")
    return _nnx(model)


def _widen(module: Any) -> None:
    """`param_dtype` also sets the type of a recurrent cell's state."""
    for name in ("dtype", "param_dtype"):
        kind = getattr(module, name, None)
        if kind is not None and jnp.issubdtype(kind, jnp.floating):
            object.__setattr__(module, name, jnp.float64)


def _linen(module: nn.Module) -> Pure:
    def initialise(key: jax.Array, x: jax.Array) -> tuple[Any, Any]:
        fixed = dict(module.init(key, x))
        return fixed.pop("params", {}), fixed

    def widened(method: Callable[..., Any], args: Any, kwargs: Any, context: Any) -> Any:
        # These are copies, made for this call. A cell is asked for its state before it is called.
        for layer in (context.module, *vars(context.module).values()):
            if isinstance(layer, nn.Module) and layer.scope is not None:
                _widen(layer)
        return method(*args, **kwargs)

    def apply(params: Any, fixed: Any, x: jax.Array) -> Any:
        with nn.intercept_methods(widened):
            return module.apply({"params": params, **fixed}, x)

    return Pure(initialise, apply)


def _nnx(factory: Callable[..., Any]) -> Pure:
    """The pure functions of the module that `factory` builds, in evaluation mode."""
    from flax import nnx  # slow to import, and not needed for a Linen model

    def split(rngs: nnx.Rngs) -> Any:
        by_name = "rngs" in inspect.signature(factory.__init__ if isinstance(factory, type) else factory).parameters  # type: ignore[misc]
        module = factory(rngs=rngs) if by_name else factory(rngs)
        if not isinstance(module, nnx.Module):
            raise PredvarError(
                f"the function that builds the model returned {type(module).__name__}, not an NNX module"
            )
        module.eval()
        return nnx.split(module, nnx.Param, ...)

    def apply(params: Any, fixed: Any, x: jax.Array) -> Any:
        module = nnx.merge(graph, params, fixed, copy=True)
        for _, layer in nnx.iter_graph(module):
            if isinstance(layer, nnx.Module):
                _widen(layer)
        return module(x)

    graph = nnx.eval_shape(lambda: split(nnx.Rngs(0)))[0]
    return Pure(lambda key, x: split(nnx.Rngs(key))[1:], apply)
