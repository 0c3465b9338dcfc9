"""How classifiers are trained by SGD: their network, loss and recipe."""

import re
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from predvar.settings.fields import Count, Depth, Fraction, Positive, Real, Section, Whole, one_of


class Loss(NamedTuple):
    """`function` names a function of outputs and one-hot targets, whose mean is minimised.

    With `probabilities` the outputs are logits, and a member predicts their softmax.
    """

    title: str
    function: str
    probabilities: bool


LOSSES = {
    "cross_entropy": Loss("cross-entropy", "optax:softmax_cross_entropy", probabilities=True),
    "squared_error": Loss("squared error", "optax:squared_error", probabilities=False),
}


class Classifier(Section):
    """In standard parametrisation, for SGD."""

    kind: Literal["mlp", "cnn", "wrn", "custom"] = "cnn"
    depth: Depth = 3
    dropout: Fraction = 0.0
    factory: str | None = None
    """For the kind `custom`: the user's file and the name in it that builds the model, as in `models.py:build`."""
    files: tuple[str, ...] | None = None
    """Data files that the factory reads. A change to one trains its members again."""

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
        if self.files and not self.factory:
            raise ValueError("`files` is for `kind: custom`")
        if self.factory is not None and not re.fullmatch(r".+\.py:\w+", self.factory):
            raise ValueError(f"`factory` names a file and a function, as in 'models.py:build', not {self.factory!r}")
        return self

    @model_validator(mode="after")
    def _whole_blocks(self) -> Self:
        if self.kind == "wrn" and (self.depth < 10 or self.depth % 6 != 4):
            raise ValueError(f"the depth of a wide ResNet is 10, 16, 22, 28 and so on, not {self.depth}")
        return self


class Sgd(Section):
    """Nesterov momentum, with a learning rate that warms up over 5 % of the steps and then falls as a cosine."""

    loss: Annotated[str, one_of(LOSSES)] = "cross_entropy"
    epochs: Count = 10
    batch: Count = 64
    learning_rate: Positive = 0.02
    momentum: Fraction = 0.9
    weight_decay: Real = 5e-4
    crop: Annotated[Whole, Field(le=4_096)] = 0
    flip: bool = False
    shared_batches: bool = True
    precision: Literal["float32", "float64"] = "float64"


class SgdTraining(Section):
    trainer: Literal["sgd"] = "sgd"
    network: Classifier
    sgd: Sgd
    constructions: tuple[str, ...] = ("plain", "a", "c")

    @property
    def label(self) -> str:
        """What claims.csv calls this kind of training."""
        return f"sgd_{self.sgd.loss}"

    @property
    def gives_probabilities(self) -> bool:
        return LOSSES[self.sgd.loss].probabilities
