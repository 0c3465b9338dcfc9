"""The activations. An entry names its functions, so that settings can be checked without NumPy or JAX."""

from typing import NamedTuple


class Activation(NamedTuple):
    """`function` is phi in JAX, and `moments` gives E[phi phi] and E[phi' phi'] for the infinite-width kernels.

    The claims on what survives training are tested only for a `smooth` one.
    """

    title: str
    function: str
    moments: str
    smooth: bool


ACTIVATIONS = {
    "relu": Activation(title="ReLU", function="jax.nn:relu", moments="predvar.kernels.gaussian:relu", smooth=False),
    "softplus": Activation(
        title="softplus",
        function="predvar.models.functions:softplus",
        moments="predvar.kernels.gaussian:softplus",
        smooth=True,
    ),
    "erf": Activation(title="erf", function="jax.lax:erf", moments="predvar.kernels.gaussian:erf", smooth=True),
    "tanh": Activation(title="tanh", function="jax.numpy:tanh", moments="predvar.kernels.gaussian:tanh", smooth=True),
    "gelu": Activation(
        title="GELU", function="predvar.models.functions:gelu", moments="predvar.kernels.gaussian:gelu", smooth=True
    ),
}
