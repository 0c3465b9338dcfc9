"""The `network` section. The width stands beside that section, since one network is used at several widths."""

from typing import Annotated

from predvar.choices.activations import ACTIVATIONS
from predvar.choices.networks import NTK_NETWORKS, Architecture, Outline
from predvar.settings.fields import Count, Depth, Positive, Real, Section, one_of


class NetworkSettings(Section):
    """A network in the NTK parametrisation, for linear ensembles and gradient descent."""

    kind: Annotated[str, one_of(NTK_NETWORKS)] = "mlp"
    depth: Depth = 2
    activation: Annotated[str, one_of(ACTIVATIONS)] = "relu"
    stride: Count = 2
    sigma_w: Positive = 2**0.5
    sigma_b: Real = 1.0

    @property
    def file(self) -> None:
        """The user's file that defines the network. A network of this kind is always built in."""

    @property
    def ntk(self) -> "NetworkSettings":
        """The network as the infinite-width kernels take it."""
        return self

    @property
    def architecture(self) -> Architecture:
        return NTK_NETWORKS[self.kind]

    def outline(self, width: int) -> Outline:
        return self.architecture.outline(width, self.depth, self.stride)

    def title(self, width: int) -> str:
        """The network in words, such as "softplus MLP, depth 2"."""
        activation = ACTIVATIONS[self.activation].title
        return self.architecture.title.format(activation=activation, depth=self.depth, width=width)
