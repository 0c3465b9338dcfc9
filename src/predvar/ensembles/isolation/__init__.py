"""A construction applied to a Flax model: `linen.py` for Linen modules, and `nnx.py` for NNX ones.

A member holds the trained network, and a frozen copy for each draw that its construction adds.
"""

from collections.abc import Callable, Mapping
from typing import Any

import jax
import numpy as np

from predvar.choices.constructions import FIRST_PRIOR, Construction, Draw
from predvar.errors import PredvarError
from predvar.models.heads import normalised_head

TRAINED = "trained"
"""The name of the trained network. A frozen copy has the name of its draw."""


def shared_key(seed: int, stream: str = "params") -> jax.Array:
    """The key of the shared draw. It is hashed, so that a member with the key `seed` does not get that draw."""
    words = np.random.SeedSequence(int(seed), spawn_key=tuple(stream.encode())).generate_state(2)
    return jax.random.wrap_key_data(jax.numpy.asarray(words), impl="threefry2x32")


def prior_key(member_key: jax.Array) -> jax.Array:
    """The key of a member's second draw. No other member gets it by splitting or counting on."""
    return jax.random.fold_in(member_key, np.uint32(FIRST_PRIOR))


def uses(construction: Construction, draw: Draw) -> bool:
    return draw in (construction.start, *(copy.draw for copy in construction.frozen))


def refuse_normalised(forward: Callable[[Any, Any], Any], weights: Any, arguments: Any) -> None:
    """A sum of probabilities, or of their logarithms, is neither."""
    if head := normalised_head(forward, weights, arguments):
        raise PredvarError(
            f"the model ends in {head}, but frozen copies must be added to its logits: return the logits, and apply "
            f"{head} to the output of the isolated model"
        )


def combine(construction: Construction, outputs: Mapping[str, Any]) -> Any:
    """The member's output from that of each of its networks, which may be arrays or trees of arrays."""

    def leaf(*values: jax.Array) -> jax.Array:
        named = dict(zip(outputs, values, strict=True))
        return construction.output(named[TRAINED], named)

    return jax.tree.map(leaf, *outputs.values())
