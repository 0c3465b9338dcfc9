"""Users' own Flax models as a family of random functions."""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from predvar.errors import PredvarError
from predvar.kernels.autodiff import BLOCK_POINTS, AutodiffKernel, Differentiated
from predvar.kernels.execution import full_precision, in_blocks
from predvar.kernels.solvers import PseudoInverse
from predvar.models.adapters import adapt

MEMBERS, REFERENCES = 0, 1
"""Streams of draws. The reference kernel has its own, since the members' mean would bias v_i low."""

ROUNDING = 1e-4
"""The largest error that a model's own casts may cause in a prediction, for targets of size 1."""


def _in_float64(tree: Any) -> Any:
    return jax.tree.map(lambda a: a.astype(jnp.float64) if jnp.issubdtype(a.dtype, jnp.floating) else a, tree)


def _refuse_unreal(what: str, array: Any) -> None:
    if not jnp.issubdtype(array.dtype, jnp.floating):
        remedy = ": keep real and imaginary parts as two real arrays" if array.dtype.kind == "c" else ""
        raise PredvarError(f"the model has {what} of type {array.dtype}, but only real floats are supported{remedy}")


class CustomModel:
    """Draws of a Linen module, or of a function from `nnx.Rngs` to an NNX module, on fixed training inputs.

    Inputs are passed as floats. If they are `integers`, a model that refuses floats gets them as indices.
    """

    def __init__(self, model: Any, x_train: np.ndarray, seed: int, integers: bool = False) -> None:
        self.x_train, self.seed = x_train, seed
        for indices in (False, True):
            try:
                self._trace(model, indices)
                self.takes_indices = indices
                break
            except PredvarError:
                raise
            except Exception as error:
                if indices or not integers:
                    raise PredvarError(
                        f"the model cannot be called as model(x) on inputs of shape {x_train.shape}: {error}\n"
                        "Wrap a model that needs more arguments, and put dropout and batch norm in evaluation mode."
                    ) from error
        if self.size == 0:
            raise PredvarError("the model has no parameters, so there is no noise to measure")
        self._check_derivatives()

    def _trace(self, model: Any, indices: bool) -> None:
        """Find the model's sizes without computing anything."""
        example = self.x_train[:1]

        def outputs(params: Any, fixed: Any, x: jax.Array) -> jax.Array:
            output = pure.apply(params, fixed, x.astype(jnp.int32) if indices else x)
            if not isinstance(output, jax.Array):
                raise PredvarError(f"the model returns a {type(output).__name__}: wrap it to return one array")
            _refuse_unreal("an output", output)
            self.output_shape: tuple[int, ...] = output.shape[1:]
            return output.reshape(len(x), -1).astype(jnp.float64)

        with jax.enable_x64(False):
            pure = adapt(model)
            self._initialise = jax.jit(
                lambda key: pure.initialise(key, jnp.asarray(example, jnp.int32 if indices else jnp.float32))
            )
            state = jax.eval_shape(self._initialise, jax.random.key(0))
        for parameter in jax.tree.leaves(state[0]):
            _refuse_unreal("parameters", parameter)
        with full_precision():
            self._shapes = jax.eval_shape(_in_float64, state)
            jax.eval_shape(outputs, *self._shapes, example)
        self.outputs = math.prod(self.output_shape)
        self.size, self._model = sum(leaf.size for leaf in jax.tree.leaves(state[0])), Differentiated(outputs)

    @full_precision()
    def _check_derivatives(self) -> None:
        example, alpha = self.x_train[:1], np.zeros((1, 1, self.outputs))
        try:
            steps = jax.eval_shape(self._model.pull, *self._shapes, example, alpha)
            jax.eval_shape(self._model.push, *self._shapes, steps, example)
        except Exception as error:
            raise PredvarError(
                "the model has no tangent kernel: JAX must be able to take its gradient, and to differentiate "
                f"any custom backward rule, which rules out `while_loop` and callbacks. JAX says: {error}"
            ) from error

    def kernel(self, index: int, stream: int = MEMBERS) -> AutodiffKernel:
        """One draw, made in float32 and linearised in float64."""
        entropy = np.random.SeedSequence(self.seed, spawn_key=(stream, index)).generate_state(2)
        with jax.enable_x64(False):
            state = self._initialise(jax.random.wrap_key_data(jnp.asarray(entropy), impl="threefry2x32"))
        with full_precision():
            params, fixed = _in_float64(state)
        return AutodiffKernel(self._model, params, fixed, self.x_train)

    def check_points(self, name: str, x: np.ndarray) -> None:
        """Refuse the first of these points at which a draw has no finite output."""
        value = partial(self._model.value, *self.kernel(0).state)
        with full_precision():
            outputs = in_blocks(lambda points: value(points.astype(np.float64)), x, BLOCK_POINTS)
        if not np.isfinite(outputs).all():
            row = np.argwhere(~np.isfinite(outputs))[0, 0]
            cause = "an index there may be beyond the size of an embedding"
            if not self.takes_indices:
                cause = "a value there may be too large, or outside the domain of a layer"
            raise PredvarError(f"the model's output at initialisation is not finite in row {row} of {name}: {cause}")

    def check(self) -> None:
        """Refuse a model that has no noise, mixes the points of a batch, or rounds too much."""
        first, second = self.kernel(0), self.kernel(1)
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
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (1, *first.outputs.shape))
        if (
            _rounding(first, signs) > 1e-11
            and (error := _rounding(first, PseudoInverse(first.gram())(signs))) > ROUNDING
        ):
            raise PredvarError(
                f"the model casts to a float type narrower than float64, which puts errors of {error:.0e} in its "
                "predictions on this training set and would pass for kernel noise: remove the cast. "
                "A custom backward rule that is not linear, such as one that clips gradients, does the same."
            )


def _rounding(kernel: AutodiffKernel, alpha: np.ndarray) -> float:
    """The relative error of T alpha, from how far it is from linear in alpha."""
    product = kernel.apply(alpha)
    return float(np.linalg.norm(kernel.apply(0.7 * alpha) / 0.7 - product) / (np.linalg.norm(product) or 1))
