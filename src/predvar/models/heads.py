"""Find out whether a network ends in a softmax or a sigmoid, even while JAX is tracing it."""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Jaxpr
from scipy.special import logsumexp

TRIES, TOLERANCE = 4, 0.02
"""Logits seldom look normalised to within 16 bits by chance, and never so many times over."""

REARRANGING = {"broadcast_in_dim", "convert_element_type", "reshape", "slice", "squeeze", "transpose"}


def normalised_head(forward: Callable[[Any, Any], Any], weights: Any, arguments: Any) -> str | None:
    """The softmax, log_softmax or sigmoid that an output of `forward(weights, arguments)` has been through, if any.

    `forward` is called on random weights of the same shapes, and on stand-ins for the arguments that are traced.
    """
    rng = np.random.default_rng(0)

    def argument(leaf: Any) -> Any:
        return _stand_in(leaf, rng) if isinstance(leaf, jax.core.Tracer | jax.ShapeDtypeStruct) else leaf

    def draw() -> tuple[Any, Any]:
        return jax.tree.map(lambda leaf: _stand_in(leaf, rng), weights), jax.tree.map(argument, arguments)

    heads = {"softmax", "log_softmax"}
    try:
        with jax.ensure_compile_time_eval():
            for _ in range(TRIES):
                drawn, given = draw()
                heads &= {_head(np.asarray(output, np.float64)) for output in jax.tree.leaves(forward(drawn, given))}
                if not heads:
                    break
        if heads:
            return min(heads)
        # Outputs between 0 and 1 prove nothing, so a sigmoid is found in the program itself.
        program = jax.make_jaxpr(lambda drawn: jax.tree.leaves(forward(drawn, given)))(drawn).jaxpr
    except Exception:  # A model that runs only inside its trace, as one that averages over devices does.
        return None
    return "sigmoid" if any(_last_step(program, output) == "logistic" for output in program.outvars) else None


def _last_step(program: Jaxpr, value: Any) -> str | None:
    """The name of the last operation that computes `value`, and does not just rearrange it."""
    for step in reversed(program.eqns):
        if value not in step.outvars:
            continue
        if step.primitive.name == "jit":
            inner = step.params["jaxpr"].jaxpr
            return _last_step(inner, inner.outvars[step.outvars.index(value)])
        if step.primitive.name not in REARRANGING:
            return step.primitive.name
        value = step.invars[0]
    return None


def _stand_in(leaf: Any, rng: np.random.Generator) -> jax.Array:
    """Matrices keep a signal's size, and vectors are positive, as a running variance must be."""
    if jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.prng_key):
        return jax.random.split(jax.random.key(0), leaf.shape)
    if not jnp.issubdtype(leaf.dtype, jnp.floating):
        return jnp.ones(leaf.shape, leaf.dtype)
    if len(leaf.shape) < 2:
        return jnp.asarray(rng.uniform(0.5, 1, leaf.shape), leaf.dtype)
    return jnp.asarray(rng.standard_normal(leaf.shape, np.float32) / math.sqrt(math.prod(leaf.shape[:-1])), leaf.dtype)


def _head(output: np.ndarray) -> str:
    if output.ndim == 0 or output.shape[-1] < 2:
        return ""
    if output.min() >= 0 and np.abs(output.sum(axis=-1) - 1).max() < TOLERANCE:
        return "softmax"
    return "log_softmax" if np.abs(logsumexp(output, axis=-1)).max() < TOLERANCE else ""
