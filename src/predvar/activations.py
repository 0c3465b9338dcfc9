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
    "relu": Activation("ReLU", "jax.nn:relu", "predvar.kernels.gaussian:relu", smooth=False),
    "softplus": Activation(
        "softplus", "predvar.models.functions:softplus", "predvar.kernels.gaussian:softplus", smooth=True
    ),
    "erf": Activation("erf", "jax.lax:erf", "predvar.kernels.gaussian:erf", smooth=True),
    "tanh": Activation("tanh", "jax.numpy:tanh", "predvar.kernels.gaussian:tanh", smooth=True),
    "gelu": Activation("GELU", "predvar.models.functions:gelu", "predvar.kernels.gaussian:gelu", smooth=True),
}
