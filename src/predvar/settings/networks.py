"""The `network` section. The width stands beside them, since one network is used at several."""

from typing import Annotated, Literal

from predvar.activations import ACTIVATIONS
from predvar.settings.fields import Count, Depth, Positive, Real, Section, one_of


class NetworkSettings(Section):
    """In NTK parametrisation, for linear ensembles and gradient descent."""

    kind: Literal["mlp", "cnn"] = "mlp"
    depth: Depth = 2
    activation: Annotated[str, one_of(ACTIVATIONS)] = "relu"
    stride: Count = 2
    sigma_w: Positive = 2**0.5
    sigma_b: Real = 1.0

    @property
    def file(self) -> None:
        """It is never a user's own."""

    def title(self, width: int) -> str:
        """For example "softplus MLP, depth 2"."""
        return f"{ACTIVATIONS[self.activation].title} {self.kind.upper()}, depth {self.depth}"
