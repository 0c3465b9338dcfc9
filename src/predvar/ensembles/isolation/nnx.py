"""A construction as an NNX module."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx

from predvar.choices.constructions import Construction, Draw
from predvar.ensembles.isolation import TRAINED, combine, prior_key, refuse_normalised, shared_key, uses
from predvar.ensembles.isolation.pretrained import laid_over, refuse_lost_statistics
from predvar.errors import PredvarError


class FrozenParam(nnx.Variable):
    """A frozen copy's weight. It is no `nnx.Param`, so it gets neither a gradient nor decay."""


@dataclass(unsafe_hash=True)
class HeadCheck:
    """Whether a model's output has been checked for a softmax. All compare equal, so a check recompiles nothing."""

    done: bool = field(default=False, compare=False)


class IsolatedNnx(nnx.Module):
    """`trained` is the network that learns, and `frozen` holds the copies by the name of their draw."""

    def __init__(self, construction: Construction, drawn: dict[Draw, nnx.Module], head_check: HeadCheck) -> None:
        self.construction, self.head_check = nnx.static(construction), nnx.static(head_check)
        self.trained: Any = drawn[construction.start]
        self.frozen = nnx.Dict({draw.value: _frozen(drawn[draw]) for draw, _ in construction.frozen})

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.construction.frozen and not self.head_check.done:
            _refuse_normalised(self.trained, args, kwargs)
            self.head_check.done = True
        outputs = {}
        for name, copy in self.frozen.items():
            # Drawing from a stream moves it on, and each network has to see the same dropout mask.
            copy_args, copy_kwargs = _with_rngs(args, kwargs, nnx.clone)
            outputs[name] = _in_mode_of(self.trained, _thawed(copy))(*copy_args, **copy_kwargs)
        outputs[TRAINED] = self.trained(*args, **kwargs)
        return combine(self.construction, outputs)


def isolated(
    factory: Callable[..., nnx.Module], construction: Construction, seed: int, pretrained: Mapping[Any, Any] | None
) -> Callable[..., IsolatedNnx]:
    """A function that takes the arguments of `factory`, and builds a member."""
    head_check = HeadCheck()

    def build(*args: Any, **kwargs: Any) -> IsolatedNnx:
        if not any(isinstance(argument, nnx.Rngs) for argument in (*args, *kwargs.values())):
            raise PredvarError(
                "a member's weights must come from an `nnx.Rngs` among the arguments, as in `build(rngs=nnx.Rngs(3))`, "
                "so that the shared draw can take its place"
            )
        further = {Draw.SHARED: lambda _: nnx.Rngs(shared_key(seed)), Draw.PRIOR: _prior_streams}
        calls = {
            draw: _with_rngs(args, kwargs, streams) for draw, streams in further.items() if uses(construction, draw)
        }
        member = factory(*args, **kwargs)
        if not isinstance(member, nnx.Module):
            raise PredvarError(
                f"the function that builds the model returned {type(member).__name__}, not an NNX module"
            )
        if not jax.tree.leaves(nnx.state(member, nnx.Param)):
            raise PredvarError("the model has no parameters, so there is no noise to remove")
        drawn = {Draw.MEMBER: member}
        for draw, (draw_args, draw_kwargs) in calls.items():
            # Other weights, in a network that keeps the member's own dropout streams.
            drawn[draw] = nnx.clone(member)
            nnx.update(drawn[draw], nnx.state(factory(*draw_args, **draw_kwargs), nnx.Not(nnx.RngState)))
        for module in drawn.values() if pretrained else ():
            _load(module, _arrays(pretrained))
        return IsolatedNnx(construction, drawn, head_check)

    return build


def _prior_streams(rngs: nnx.Rngs | nnx.RngStream) -> nnx.Rngs:
    """The streams of a member's second draw. The member's own are not moved on."""
    copy = nnx.clone(rngs)
    return nnx.Rngs(prior_key(copy.params() if isinstance(copy, nnx.Rngs) else copy()))


def _load(module: nnx.Module, given: Any) -> None:
    state = nnx.state(module, nnx.Not(nnx.RngState))
    nnx.replace_by_pure_dict(state, laid_over(nnx.to_pure_dict(state), given))
    params, statistics = (nnx.to_pure_dict(nnx.state(module, kind)) for kind in (nnx.Param, nnx.BatchStat))
    refuse_lost_statistics(params, statistics, [given], "pass the module itself, or the whole of its `nnx.state`")
    nnx.update(module, state)


def _refuse_normalised(network: nnx.Module, args: Any, kwargs: Any) -> None:
    graph, state = nnx.split(network)

    def forward(weights: Any, call: Any) -> Any:
        # Mapping over the arguments has made new random streams, so the caller's are not moved on.
        module: Any = nnx.merge(graph, weights)
        return module(*call[0], **call[1])

    refuse_normalised(forward, state, (args, kwargs))


def _in_mode_of(trained: nnx.Module, copy: nnx.Module) -> Any:
    """`copy` with each layer's switches, such as `use_running_average`, set as they are in the trained network."""
    layers = {path: layer for path, layer in nnx.iter_graph(trained) if isinstance(layer, nnx.Module)}
    for path, layer in nnx.iter_graph(copy):
        if path in layers and type(layer) is type(layers[path]):
            for name, value in vars(layers[path]).items():
                if isinstance(value, bool) and not name.startswith(("_pytree", "_object")):
                    setattr(layer, name, value)
    return copy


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
