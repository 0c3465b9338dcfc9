"""A construction as a Linen module.

Its `params` are those of the trained network. The collection `frozen` holds each frozen copy's, and any other
collection, such as `batch_stats`, has an entry for each network.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp

from predvar.choices.constructions import Construction, Draw
from predvar.ensembles.isolation import TRAINED, combine, prior_key, refuse_normalised, shared_key, uses
from predvar.ensembles.isolation.pretrained import laid_over, refuse_lost_statistics
from predvar.errors import PredvarError

FROZEN = "frozen"
Variables = Mapping[str, Any]


def apply_copies(
    network: Any, construction: Construction, copies: Mapping[str, Variables], *args: Any, mutable: Any, **kwargs: Any
) -> tuple[Any, dict[str, Variables]]:
    """A member's output, and the collections that each of its networks changed.

    All networks get the same arguments and random keys, and so the same dropout mask.
    """
    outputs, changed = {}, {}
    for name, variables in copies.items():
        outputs[name], changed[name] = network.apply(variables, *args, mutable=mutable, **kwargs)
    return combine(construction, outputs), changed


@dataclass(frozen=True, eq=False)
class Pretrained:
    """A part of `params`, or of several collections by their names. It is hashed by identity, as arrays cannot be."""

    tree: Variables

    def over(self, variables: Variables) -> Variables:
        if "params" in self.tree:
            given, result = self.tree, laid_over(variables, self.tree)
        else:
            given, result = {"params": self.tree}, {**variables, "params": laid_over(variables["params"], self.tree)}
        refuse_lost_statistics(
            variables["params"],
            variables.get("batch_stats", {}),
            [given["params"], given.get("batch_stats", {})],
            "name both collections, as in `pretrained={'params': {'body': ...}, 'batch_stats': {'body': ...}}`",
        )
        return result


@dataclass(frozen=True)
class Blueprint:
    """What a member is built from. Inside this, Linen does not adopt `network` and rename its layers."""

    network: nn.Module
    construction: Construction
    seed: int
    pretrained: Pretrained | None = None


class IsolatedLinen(nn.Module):
    """One member. It is called with the arguments of its network."""

    blueprint: Blueprint

    @nn.compact
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        assert self.scope
        network, construction = self.blueprint.network, self.blueprint.construction
        if self.is_initializing() and not self.variables.get("params"):
            self._draw(args, kwargs)
        rngs = {name: self.make_rng(name) for name in self.scope.rngs}
        mutable = self.scope.mutable or []
        output, changed = apply_copies(
            network, construction, self._copies(), *args, rngs=rngs, mutable=mutable, **kwargs
        )
        if not self.is_initializing():
            for name, variables in changed.items():
                self._put_state(name, variables)
        return output

    @nn.nowrap
    def _draw(self, args: Any, kwargs: Any) -> None:
        assert self.scope
        network, construction = self.blueprint.network, self.blueprint.construction
        # The keys as they were given, so that a member's draw is the one that the bare network would make.
        keys = {name: stream.as_jax_rng() for name, stream in self.scope.rngs.items()}
        drawn: dict[Draw, Variables] = {Draw.MEMBER: network.init(keys, *args, **kwargs)}
        if uses(construction, Draw.PRIOR):
            drawn[Draw.PRIOR] = network.init({name: prior_key(key) for name, key in keys.items()}, *args, **kwargs)
        if uses(construction, Draw.SHARED):
            shared = {name: shared_key(self.blueprint.seed, name) for name in keys}
            drawn[Draw.SHARED] = network.init(shared, *args, **kwargs)
        if "params" not in drawn[Draw.MEMBER]:
            raise PredvarError("the model has no parameters, so there is no noise to remove")
        if construction.frozen:

            def forward(variables: Variables, call: Any) -> Any:
                return network.apply(variables, *call[0], rngs=call[2], mutable=True, **call[1])[0]

            refuse_normalised(forward, drawn[Draw.MEMBER], (args, kwargs, keys))
        if pretrained := self.blueprint.pretrained:
            drawn = {draw: pretrained.over(variables) for draw, variables in drawn.items()}
        start = drawn[construction.start]
        for name, value in start["params"].items():
            self.put_variable("params", name, value)
        self._put_state(TRAINED, start)
        for draw, _ in construction.frozen:
            # A copy, since a training step may donate the buffers of the parameters.
            copy = jax.tree.map(jnp.copy, drawn[draw])
            self.put_variable(FROZEN, draw.value, copy["params"])
            self._put_state(draw.value, copy)

    @nn.nowrap
    def _put_state(self, name: str, variables: Variables) -> None:
        for collection, tree in variables.items():
            if collection != "params":
                self.put_variable(collection, name, tree)

    @nn.nowrap
    def _copies(self) -> dict[str, Variables]:
        state = dict(self.variables)
        params, frozen = state.pop("params", {}), state.pop(FROZEN, {})
        needed = {draw.value for draw, _ in self.blueprint.construction.frozen}
        if frozen and frozen.keys() != needed:
            raise PredvarError("these variables were initialised with another `keep`, so this model cannot apply them")
        if needed and not frozen:
            raise PredvarError(
                "the frozen draws are missing: give `apply` every collection that `init` returned, "
                "as in `net.apply({**variables, 'params': params}, x)`"
            )
        # Some loops differentiate all of the variables at once.
        networks = {**jax.lax.stop_gradient(frozen), TRAINED: params}
        return {
            name: {"params": weights}
            | {collection: trees[name] for collection, trees in state.items() if name in trees}
            for name, weights in networks.items()
        }
