"""The `network` sections. The width stands beside them, since one network is used at several."""

from typing import Literal, Self

from pydantic import model_validator

from predvar.specs.fields import Count, Fraction, Positive, Real, Section

ACTIVATION_TITLES = {"relu": "ReLU", "softplus": "softplus", "erf": "erf"}


class Network(Section):
    """In NTK parametrisation, for linear ensembles and gradient descent."""

    kind: Literal["mlp", "cnn"] = "mlp"
    depth: Count = 2
    activation: Literal["relu", "softplus", "erf"] = "relu"
    stride: Count = 2
    sigma_w: Positive = 2**0.5
    sigma_b: Real = 1.0

    def title(self, width: int) -> str:
        """For example "softplus MLP, depth 2"."""
        return f"{ACTIVATION_TITLES[self.activation]} {self.kind.upper()}, depth {self.depth}"


class Classifier(Section):
    """In standard parametrisation, for SGD."""

    kind: Literal["mlp", "cnn", "wrn"] = "cnn"
    depth: Count = 3
    dropout: Fraction = 0.0

    def title(self, width: int) -> str:
        if self.kind == "wrn":
            return f"WRN-{self.depth}-{width}"
        return f"ReLU {self.kind.upper()}, depth {self.depth}"

    @model_validator(mode="after")
    def _whole_blocks(self) -> Self:
        if self.kind == "wrn" and (self.depth < 10 or self.depth % 6 != 4):
            raise ValueError(f"the depth of a wide ResNet is 10, 16, 22, 28 and so on, not {self.depth}")
        return self
