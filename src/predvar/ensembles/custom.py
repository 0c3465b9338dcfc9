"""Users' own Flax models, Linen or NNX, as a family of random functions."""

from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from predvar.errors import PredvarError
from predvar.kernels.autodiff import AutodiffKernel, Differentiated
from predvar.kernels.precision import full_precision

Initialiser = Callable[[jax.Array], tuple[Any, Any]]
MEMBERS, REFERENCES = 0, 1
"""Streams of draws. The reference kernel has its own, since the members' mean would bias v_i low."""


def _linen(module: nn.Module, example: np.ndarray) -> tuple[Initialiser, Callable[..., Any]]:
    def initialise(key: jax.Array) -> tuple[Any, Any]:
        fixed = dict(module.init(key, jnp.asarray(example, jnp.float32)))
        return fixed.pop("params", {}), fixed

    return initialise, lambda params, fixed, x: module.apply({"params": params, **fixed}, x)


def _nnx(factory: Callable[[nnx.Rngs], nnx.Module]) -> tuple[Initialiser, Callable[..., Any]]:
    def split(rngs: nnx.Rngs) -> Any:
        module = factory(rngs)
        if not isinstance(module, nnx.Module):
            raise PredvarError(
                f"the function that builds the model returned {type(module).__name__}, not an NNX module"
            )
        module.eval()
        return nnx.split(module, nnx.Param, ...)

    graph = nnx.eval_shape(lambda: split(nnx.Rngs(0)))[0]
    return lambda key: split(nnx.Rngs(key))[1:], lambda params, fixed, x: nnx.merge(graph, params, fixed)(x)


def _in_float64(tree: Any) -> Any:
    return jax.tree.map(lambda a: a.astype(jnp.float64) if jnp.issubdtype(a.dtype, jnp.floating) else a, tree)


class CustomModel:
    """Draws of a Linen module, or of a function from `nnx.Rngs` to an NNX module, on fixed training inputs."""

    def __init__(self, model: Any, x_train: np.ndarray, seed: int) -> None:
        if isinstance(model, nnx.Module):
            raise PredvarError(
                "a built NNX module has one fixed set of weights, so there is no noise to measure: "
                f"pass a function that builds it, such as `lambda rngs: {type(model).__name__}(..., rngs=rngs)`"
            )
        if not callable(model):
            raise PredvarError(f"the model must be a Flax module, not {type(model).__name__}")
        try:
            with jax.enable_x64(False):
                initialise, function = _linen(model, x_train[:1]) if isinstance(model, nn.Module) else _nnx(model)
                params, fixed = jax.eval_shape(initialise, jax.random.key(0))
                output = jax.eval_shape(function, params, fixed, x_train[:1].astype(np.float32))
            self.outputs = int(np.prod(output.shape))
        except PredvarError:
            raise
        except Exception as error:
            raise PredvarError(
                f"the model cannot be called on inputs of shape {x_train.shape} alone, with its state fixed "
                f"(put dropout and batch norm in evaluation mode): {error}"
            ) from error
        self.size = sum(leaf.size for leaf in jax.tree.leaves(params))
        if self.size == 0:
            raise PredvarError("the model has no parameters, so there is no noise to measure")
        self.x_train, self.seed, self._initialise = x_train, seed, jax.jit(initialise)
        self._model = Differentiated(lambda p, s, x: function(p, s, x).reshape(len(x), -1).astype(jnp.float64))

    def kernel(self, index: int, stream: int = MEMBERS) -> AutodiffKernel:
        """One draw, made in float32 and linearised in float64."""
        entropy = np.random.SeedSequence(self.seed, spawn_key=(stream, index)).generate_state(2)
        with jax.enable_x64(False):
            state = self._initialise(jax.random.wrap_key_data(jnp.asarray(entropy), impl="threefry2x32"))
        with full_precision():
            params, fixed = _in_float64(state)
        return AutodiffKernel(self._model, params, fixed, self.x_train)

    def check(self) -> None:
        """Refuse a model that has no noise, or whose output at one point depends on the others."""
        first, second = self.kernel(0), self.kernel(1)
        if not np.isfinite(first.outputs).all():
            raise PredvarError("the model's output at initialisation is not finite")
        if np.array_equal(first.outputs, second.outputs) and np.array_equal(first.gram(), second.gram()):
            raise PredvarError(
                "two draws of the model have the same function and the same kernel, so there is no noise to "
                "measure: its initialisers must use their random key"
            )
        alone = AutodiffKernel(self._model, *first.state, self.x_train[:1]).outputs
        if not np.allclose(alone, first.outputs[:1], rtol=1e-3, atol=1e-3 * np.abs(first.outputs).max()):
            raise PredvarError(
                "the model's output at one point depends on the rest of the batch: put batch norm in evaluation mode"
            )
