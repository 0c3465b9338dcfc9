"""A user's own NNX classifier. `custom_classifier.py` loads it."""

from collections.abc import Callable
from typing import Any

import jax
from flax import nnx

from predvar.errors import PredvarError
from predvar.models.custom_classifier import CustomClassifier, Parts, mode_arguments, updated

NNX_PARTS = (nnx.Param, nnx.RngState, ...)


class NnxClassifier(CustomClassifier):
    """The factory is never traced: NNX would then take an attribute that is a plain array for a constant."""

    def __init__(self, factory: Callable[..., Any], width: int) -> None:
        super().__init__(width)
        self.factory = factory
        self.graph, params, self.streams, state = self._split(jax.random.key(0))
        self._form = Parts(params, state)

    def _split(self, key: jax.Array) -> Any:
        module = self.factory(rngs=nnx.Rngs(key))
        if not isinstance(module, nnx.Module):
            raise PredvarError(f"takes `rngs`, but returned {type(module).__name__} and not an NNX module")
        return nnx.split(module, *NNX_PARTS)

    def initialise(self, key: jax.Array, example: tuple[int, ...]) -> Parts:
        _, params, _, state = self._split(key)
        return Parts(params, state)

    def form(self, example: tuple[int, ...]) -> Parts:
        return self._form

    def apply(self, variables: Any, x: jax.Array, train: bool, /, *, rngs: Any, mutable: Any) -> Any:
        fresh = nnx.Rngs(rngs["dropout"] if train else 0)
        streams = jax.tree.map(
            lambda leaf: jax.random.split(fresh(), leaf.shape) if _is_key(leaf) else leaf, self.streams
        )
        module = nnx.merge(self.graph, streams, *self._form.filled(variables))
        if train:
            module.train()
        else:
            module.eval()
        logits = module(x, **mode_arguments(module, train))
        return logits, {"batch_stats": updated(variables["batch_stats"], nnx.state(module, *NNX_PARTS)[-1])}


def _is_key(leaf: jax.Array) -> bool:
    return jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.prng_key)
