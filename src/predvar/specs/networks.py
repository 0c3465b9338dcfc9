"""The `network` sections. The width stands beside them, since one network is used at several."""

import re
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

    @property
    def file(self) -> None:
        """It is never a user's own."""

    def title(self, width: int) -> str:
        """For example "softplus MLP, depth 2"."""
        return f"{ACTIVATION_TITLES[self.activation]} {self.kind.upper()}, depth {self.depth}"


class Classifier(Section):
    """In standard parametrisation, for SGD."""

    kind: Literal["mlp", "cnn", "wrn", "custom"] = "cnn"
    depth: Count = 3
    dropout: Fraction = 0.0
    factory: str | None = None
    """For the kind `custom`: the user's file and the name in it that builds the model, as in `models.py:build`."""

    @property
    def file(self) -> str | None:
        return self.factory.rpartition(":")[0] if self.factory else None

    def title(self, width: int) -> str:
        if self.factory:
            return self.factory
        if self.kind == "wrn":
            return f"WRN-{self.depth}-{width}"
        return f"ReLU {self.kind.upper()}, depth {self.depth}"

    @model_validator(mode="after")
    def _names_its_factory(self) -> Self:
        if (self.kind == "custom") != (self.factory is not None):
            raise ValueError("`kind: custom` and `factory` go together")
        if self.factory is not None and not re.fullmatch(r".+\.py:\w+", self.factory):
            raise ValueError(f"`factory` names a file and a function, as in 'models.py:build', not {self.factory!r}")
        return self

    @model_validator(mode="after")
    def _whole_blocks(self) -> Self:
        if self.kind == "wrn" and (self.depth < 10 or self.depth % 6 != 4):
            raise ValueError(f"the depth of a wide ResNet is 10, 16, 22, 28 and so on, not {self.depth}")
        return self
