"""Networks in NTK parametrisation, a module each. `base.Network` is their interface."""

from dataclasses import fields

from predvar.models.networks.base import Network
from predvar.models.networks.cnn import CNN
from predvar.models.networks.mlp import MLP
from predvar.specs import networks as specs

NETWORKS: dict[str, type[Network]] = {"mlp": MLP, "cnn": CNN}


def build(spec: specs.Network, width: int, outputs: int) -> Network:
    """The network that a `network` section describes."""
    variant = NETWORKS[spec.kind]
    return variant(width=width, outputs=outputs, **spec.model_dump(include={field.name for field in fields(variant)}))


def spec_of(net: object) -> specs.Network | None:
    """The section that describes a built-in network. A subclass may compute anything, so it has none."""
    for kind, variant in NETWORKS.items():
        if type(net) is variant:
            shared = {name: getattr(net, name) for name in specs.Network.model_fields if hasattr(net, name)}
            return specs.Network.model_construct(None, kind=kind, **shared)
    return None
