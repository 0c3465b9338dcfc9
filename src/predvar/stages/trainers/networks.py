"""The network in the NTK parametrisation that a job's settings describe."""

from predvar.models.networks import Network, build
from predvar.settings.networks import NetworkSettings


def ntk_network(settings: NetworkSettings | None, width: int, outputs: int) -> Network:
    assert settings, "the planner asks for infinite-width kernels only in the NTK parametrisation"
    return build(width=width, outputs=outputs, **dict(settings))
