"""A construction as an NNX module."""

from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx

from predvar.choices.constructions import Construction, Draw
from predvar.ensembles.isolation import TRAINED, combine, shared_key
from predvar.ensembles.isolation.pretrained import laid_over
from predvar.errors import PredvarError


class FrozenParam(nnx.Variable):
    """A frozen copy's weight. It is no `nnx.Param`, so it gets neither a gradient nor decay."""


class IsolatedNnx(nnx.Module):
    """`trained` is the network that learns, and `frozen` holds the copies by the name of their draw."""

    def __init__(self, construction: Construction, drawn: dict[Draw, nnx.Module]) -> None:
        self.construction = nnx.static(construction)
        self.trained: Any = drawn[construction.start]
        self.frozen = nnx.Dict({draw.value: _frozen(drawn[draw]) for draw, _ in construction.frozen})

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        outputs = {}
        for name, copy in self.frozen.items():
            # Drawing from a stream moves it on, and each network has to see the same dropout mask.
            own_args, own_kwargs = _with_rngs(args, kwargs, nnx.clone)
            outputs[name] = _thawed(copy)(*own_args, **own_kwargs)
        outputs[TRAINED] = self.trained(*args, **kwargs)
        return combine(self.construction, outputs)


def isolated(
    factory: Callable[..., nnx.Module], construction: Construction, seed: int, pretrained: Mapping[Any, Any] | None
) -> Callable[..., IsolatedNnx]:
    """A function that takes the arguments of `factory`, and builds a member."""

    def build(*args: Any, **kwargs: Any) -> IsolatedNnx:
        if not any(isinstance(argument, nnx.Rngs) for argument in (*args, *kwargs.values())):
            raise PredvarError(
                "a member's weights must come from an `nnx.Rngs` among the arguments, as in `build(rngs=nnx.Rngs(3))`, "
                "so that the shared draw can take its place"
            )
        member = factory(*args, **kwargs)
        if not isinstance(member, nnx.Module):
            raise PredvarError(
                f"the function that builds the model returned {type(member).__name__}, not an NNX module"
            )
        if not jax.tree.leaves(nnx.state(member, nnx.Param)):
            raise PredvarError("the model has no parameters, so there is no noise to remove")
        drawn = {Draw.MEMBER: member}
        if construction.start == Draw.SHARED:
            shared_args, shared_kwargs = _with_rngs(args, kwargs, lambda _: nnx.Rngs(shared_key(seed)))
            # The shared weights, in a network that keeps the member's own dropout streams.
            drawn[Draw.SHARED] = nnx.clone(member)
            nnx.update(drawn[Draw.SHARED], nnx.state(factory(*shared_args, **shared_kwargs), nnx.Not(nnx.RngState)))
        for module in drawn.values() if pretrained else ():
            state = nnx.state(module, nnx.Not(nnx.RngState))
            nnx.replace_by_pure_dict(state, laid_over(nnx.to_pure_dict(state), _arrays(pretrained)))
            nnx.update(module, state)
        return IsolatedNnx(construction, drawn)

    return build


def _arrays(tree: Any) -> Any:
    """Modules, states and variables as dictionaries of arrays. Random streams stay each member's own."""
    if isinstance(tree, nnx.Module):
        tree = nnx.state(tree)
    if isinstance(tree, Mapping):
        branches = {name: _arrays(branch) for name, branch in tree.items() if not isinstance(branch, nnx.RngState)}
        return {name: branch for name, branch in branches.items() if not isinstance(branch, dict) or branch}
    return tree[...] if isinstance(tree, nnx.Variable) else tree


def _with_rngs(args: Any, kwargs: Any, change: Callable[[Any], Any]) -> tuple[list[Any], dict[str, Any]]:
    """The same arguments, with `change` applied to any random streams among them."""

    def changed(value: Any) -> Any:
        return change(value) if isinstance(value, nnx.Rngs | nnx.RngStream) else value

    return [changed(value) for value in args], {name: changed(value) for name, value in kwargs.items()}


def _frozen(module: nnx.Module) -> nnx.Module:
    # With buffers of its own, since a training step may donate those of the trained network.
    graph, params, *rest = nnx.split(module, nnx.Param, ...)
    weights = nnx.map_state(lambda _, param: FrozenParam(jnp.copy(param[...])), params)
    return nnx.merge(graph, weights, *jax.tree.map(jnp.copy, rest))


def _thawed(copy: nnx.Module) -> Any:
    """For one call, with `nnx.Param` weights again: spectral and weight normalisation find them by that type.

    Its other variables are those of `copy`, so batch statistics and random streams move on there.
    """
    graph, frozen, *rest = nnx.split(copy, FrozenParam, ...)
    weights = nnx.map_state(lambda _, weight: nnx.Param(jax.lax.stop_gradient(weight[...])), frozen)
    return nnx.merge(graph, weights, *rest)
