"""The networks within one member: the trained one, and a frozen copy for each draw that its construction adds."""

from collections.abc import Mapping
from typing import Any

import jax

from predvar.ensembles.constructions.base import Construction

TRAINED = "trained"
"""The name of the trained network. A frozen copy has the name of its draw."""


def shared_key(seed: int) -> jax.Array:
    """The key of the shared draw. It is none of the keys that a user would give to a member."""
    return jax.random.fold_in(jax.random.key(seed), 2**32 - 1)


def combine(construction: Construction, outputs: Mapping[str, Any]) -> Any:
    """The member's output from that of each of its networks, which may be arrays or trees of arrays."""

    def leaf(*values: jax.Array) -> jax.Array:
        named = dict(zip(outputs, values, strict=True))
        return construction.output(named[TRAINED], named)

    return jax.tree.map(leaf, *outputs.values())
