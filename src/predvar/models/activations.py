"""The activations, unscaled."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jaxtyping import Array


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

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {"relu": jax.nn.relu, "softplus": softplus, "erf": jax.lax.erf}
