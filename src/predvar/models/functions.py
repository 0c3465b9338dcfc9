"""The activations as JAX functions, unscaled, with those that JAX lacks in a suitable form."""

from collections.abc import Callable
from pkgutil import resolve_name

import jax
import jax.numpy as jnp
from jaxtyping import Array

from predvar.choices.activations import ACTIVATIONS


@jax.custom_jvp
def softplus(z: Array) -> Array:
    """log(1 + exp(z)), to the last digit or two.

    log(1 + e) = 2 artanh(t) with t = e / (2 + e) <= 1/3. A CPU vectorises that series, but not `log1p`.
    """
    small = jnp.exp(-jnp.abs(z))
    t = small / (2 + small)
    series = jnp.zeros_like(t)
    for k in reversed(range(16 if z.dtype == jnp.float64 else 7)):
        series = series * (t * t) + 2 / (2 * k + 1)
    return jnp.maximum(z, 0) + t * series


softplus.defjvps(lambda tangent, _, z: tangent * jax.nn.sigmoid(z))


def gelu(z: Array) -> Array:
    """z Phi(z). JAX's default is an approximation, which has other kernels."""
    return jax.nn.gelu(z, approximate=False)


def activation(name: str) -> Callable[[Array], Array]:
    return resolve_name(ACTIVATIONS[name].function)
