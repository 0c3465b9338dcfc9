"""Weights that were trained before, laid over a draw."""

from collections.abc import Mapping, Sequence
from typing import Any

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from flax.traverse_util import flatten_dict

from predvar.errors import PredvarError
from predvar.wording import some


def laid_over(drawn: Any, given: Any, place: str = "pretrained") -> Any:
    """The tree `drawn`, with the values of `given`, which is a part of it."""
    if isinstance(drawn, Mapping) != isinstance(given, Mapping):
        holds = f"a dictionary with some of {some(map(repr, drawn), 8)}" if isinstance(drawn, Mapping) else "an array"
        raise PredvarError(f"{place} should be {holds}, not {type(given).__name__}")
    if isinstance(drawn, nn.meta.AxisMetadata):
        return drawn.replace_boxed(laid_over(drawn.unbox(), given, place))
    if not isinstance(drawn, Mapping):
        given = nn.meta.unbox(given)
        if np.shape(given) != drawn.shape:
            raise PredvarError(f"{place} has shape {np.shape(given)}, but the model's has {drawn.shape}")
        # A copy, since a training step may donate its buffer.
        return jnp.array(given, drawn.dtype)
    # A checkpoint gives back the positions in a list as text.
    keys, tree = {str(key): key for key in drawn}, dict(drawn)
    for name, branch in given.items():
        if str(name) not in keys:
            raise PredvarError(f"{place} has {name!r}, but the model there has only {some(map(repr, drawn), 8)}")
        tree[keys[str(name)]] = laid_over(drawn[keys[str(name)]], branch, f"{place}[{name!r}]")
    return tree


def refuse_lost_statistics(params: Any, statistics: Any, given: Sequence[Any], remedy: str) -> None:
    """Refuse the trees `given` if they hold all parameters of a branch, but not its batch statistics."""
    loaded, weights = set().union(*map(_paths, given)), _paths(params)
    for path in sorted(_paths(statistics) - loaded):
        # A normalisation may have no parameters. Then it belongs with the nearest branch that has some.
        branches = ({each for each in weights if each[:length] == path[:length]} for length in range(len(path))[::-1])
        if next(filter(None, branches)) <= loaded:
            raise PredvarError(
                f"pretrained has the weights of {'/'.join(path[:-1]) or 'the model'} but not its batch_stats, "
                f"without which they compute another function: {remedy}"
            )


def _paths(tree: Any) -> set[tuple[str, ...]]:
    return {tuple(map(str, path)) for path in flatten_dict(dict(tree))}
