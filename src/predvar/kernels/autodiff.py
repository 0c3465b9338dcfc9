"""The empirical NTK of any differentiable function, by automatic differentiation."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from predvar.kernels.execution import full_precision, in_blocks

BLOCK_POINTS = 256
JACOBIAN_VALUES = 2**25
"""The most entries of a Jacobian that are held at once, unless one point alone has more."""


class Differentiated:
    """The compiled derivatives of `function(params, fixed, x)`, shared by every draw of a model."""

    def __init__(self, function: Callable[[Any, Any, Array], Array]) -> None:
        def jacobian(params: Any, fixed: Any, x: Array) -> Float[Array, "n C P"]:
            def at(point: Array) -> Array:
                parts = jax.jacrev(lambda p: function(p, fixed, point[None])[0])(params)
                return jnp.concatenate([part.reshape(len(part), -1) for part in jax.tree.leaves(parts)], axis=1)

            return jax.vmap(at)(x)

        def pull(params: Any, fixed: Any, x: Array, alpha: Array) -> Any:
            return jax.vmap(jax.vjp(lambda p: function(p, fixed, x), params)[1])(alpha)[0]

        def push(params: Any, fixed: Any, steps: Any, x: Array) -> tuple[Array, Array]:
            # The transpose of the backward pass, since a layer with a `custom_vjp` has no forward mode.
            value, backward = jax.vjp(lambda p: function(p, fixed, x), params)
            _, forward = jax.vjp(lambda alpha: backward(alpha)[0], jnp.zeros_like(value))
            return value, jax.vmap(forward, out_axes=1)(steps)[0]

        self.value, self.jacobian = jax.jit(function), jax.jit(jacobian)
        self.pull, self.push = jax.jit(pull), jax.jit(push)


class AutodiffKernel:
    """The `EmpiricalKernel` of any model. `fixed` holds what is not trained, such as batch statistics."""

    @full_precision()
    def __init__(self, model: Differentiated, params: Any, fixed: Any, x_train: np.ndarray) -> None:
        self.model, self.state, self.x_train = model, (params, fixed), x_train
        self.outputs = np.asarray(model.value(params, fixed, x_train))
        self.dense_is_cheaper = True
        per_point = self.outputs.shape[1] * sum(leaf.size for leaf in jax.tree.leaves(params))
        self.block = max(1, JACOBIAN_VALUES // per_point)

    def gram(self) -> np.ndarray:
        return self.cross(self.x_train)

    @full_precision()
    def cross(self, x: np.ndarray) -> Float[np.ndarray, "nC NC"]:
        """T(x, X) as a matrix."""
        jacobian = partial(self.model.jacobian, *self.state)

        def columns(train: np.ndarray) -> np.ndarray:
            right = jacobian(train)

            def rows(points: np.ndarray) -> Array:
                left = right if np.array_equal(points, train) else jacobian(points)
                return jnp.tensordot(left, right, axes=(2, 2))

            return in_blocks(rows, x, self.block).transpose(2, 3, 0, 1)

        return in_blocks(columns, self.x_train, self.block).reshape(self.outputs.size, -1).T

    def approximation(self) -> None:
        return None

    def apply(self, alpha: np.ndarray) -> np.ndarray:
        return self.predict(alpha.astype(np.float64), self.x_train)[1]

    @full_precision()
    def predict(self, alpha: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._pushed(self.model.pull(*self.state, self.x_train, alpha), x)

    @full_precision()
    def apply_and_predict(self, alpha: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        steps = self.model.pull(*self.state, self.x_train, alpha)
        return self._pushed(steps, self.x_train)[1], *self._pushed(steps, x)

    def _pushed(self, steps: Any, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        function, products = in_blocks(partial(self.model.push, *self.state, steps), x, BLOCK_POINTS)
        return function, products.swapaxes(0, 1)
