"""How networks are trained by SGD: the network, the loss and the recipe."""

import math
import re
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from predvar.choices.activations import ACTIVATIONS
from predvar.choices.losses import LOSSES
from predvar.choices.networks import NETWORKS, NTK_NETWORKS, Architecture, Outline
from predvar.settings.fields import Count, Depth, Fraction, Positive, Real, Section, Whole, one_of
from predvar.settings.networks import NetworkSettings

CUSTOM = Architecture(title="", module="predvar.models.custom_classifier:CustomClassifier")
LEAST_EPOCHS, LEAST_STEPS = 10, 500
"""What `epochs: auto` gives. A small training set needs more epochs to cancel a member's frozen function."""
NTK_ONLY = ("activation", "stride", "sigma_w", "sigma_b")


class Classifier(Section):
    """The `network` section under SGD."""

    kind: Annotated[str, one_of([*NETWORKS, "custom"])] = "cnn"
    depth: Depth = 3
    dropout: Fraction = 0.0
    parametrisation: Literal["standard", "ntk"] = "standard"
    activation: Annotated[str, one_of(ACTIVATIONS)] | None = None
    stride: Count | None = None
    sigma_w: Positive | None = None
    sigma_b: Real | None = None
    factory: str | None = None
    """For the kind `custom`: the user's file and the name in it that builds the model, as in `models.py:build`."""
    files: tuple[str, ...] | None = None
    """Data files that the factory reads. A change to one trains its members again."""

    @property
    def file(self) -> str | None:
        return self.factory.rpartition(":")[0] if self.factory else None

    @property
    def ntk(self) -> NetworkSettings | None:
        """In the NTK parametrisation: the same network as gradient descent trains."""
        if self.parametrisation == "standard":
            return None
        return NetworkSettings(**self.model_dump(include={"kind", "depth", *NTK_ONLY}, exclude_none=True))

    @property
    def architecture(self) -> Architecture:
        if self.ntk:
            return self.ntk.architecture
        return CUSTOM if self.factory else NETWORKS[self.kind]

    def outline(self, width: int) -> Outline:
        return self.ntk.outline(width) if self.ntk else self.architecture.outline(width, self.depth, 1)

    def title(self, width: int) -> str:
        """The network in words, such as "WRN-28-10"."""
        if self.ntk:
            return self.ntk.title(width)
        return self.factory or self.architecture.title.format(activation="ReLU", depth=self.depth, width=width)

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
    def _own_model_sets_its_sizes(self) -> Self:
        for key in ("depth", "dropout"):
            if self.factory and getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"`{key}` has no effect on your own model: set it there, and remove it here with null")
        return self

    @model_validator(mode="after")
    def _whole_blocks(self) -> Self:
        if self.kind == "wrn" and (self.depth < 10 or self.depth % 6 != 4):
            raise ValueError(f"the depth of a wide ResNet is 10, 16, 22, 28 and so on, not {self.depth}")
        return self

    @model_validator(mode="after")
    def _fits_its_parametrisation(self) -> Self:
        if self.parametrisation == "ntk" and (self.kind not in NTK_NETWORKS or self.dropout):
            raise ValueError("`parametrisation: ntk` is for the kinds mlp and cnn, without dropout")
        given = [key for key in NTK_ONLY if getattr(self, key) is not None]
        if self.parametrisation == "standard" and given:
            raise ValueError(f"`{given[0]}` needs `parametrisation: ntk`")
        return self


class Sgd(Section):
    """`ensembles/optimisers.py` has the schedules. With a `tolerance`, `epochs` is the most."""

    loss: Annotated[str, one_of(LOSSES)] = "cross_entropy"
    tolerance: Positive | Literal["auto"] | None = None
    epochs: Count | Literal["auto"] = "auto"
    batch: Count = 64
    optimiser: Literal["sgd", "adam", "adamw"] = "sgd"
    learning_rate: Positive | Literal["auto"] = "auto"
    momentum: Fraction = 0.9
    clip: Positive | None = None
    weight_decay: Real = 5e-4
    crop: Annotated[Whole, Field(le=4_096)] = 0
    flip: bool = False
    shared_batches: bool = True
    precision: Literal["float32", "float64"] = "float64"

    def epochs_on(self, points: int) -> int:
        """The most epochs on a training set of this size."""
        if self.epochs != "auto":
            return self.epochs
        return max(LEAST_EPOCHS, math.ceil(LEAST_STEPS / max(1, points // self.batch)))

    @property
    def stops_at(self) -> float | None:
        """The training loss to reach."""
        return LOSSES[self.loss].tolerance if self.tolerance == "auto" else self.tolerance

    @property
    def augments(self) -> bool:
        return bool(self.crop or self.flip)


class SgdTraining(Section):
    ridge: ClassVar[float] = 0.0

    trainer: Literal["sgd"] = "sgd"
    network: Classifier
    sgd: Sgd
    constructions: tuple[str, ...] = ("plain", "a", "c")
    scale: float | None = None
    """The factor of the added function, unless that is 1."""
    logits: bool = False
    """Also predict the centred logits, as the models `logits`, `logits_a` and so on."""

    @property
    def label(self) -> str:
        """What claims.csv calls this kind of training."""
        return f"sgd_{self.sgd.loss}"

    @property
    def input_precision(self) -> str:
        return self.sgd.precision

    @property
    def gives_probabilities(self) -> bool:
        return LOSSES[self.sgd.loss].probabilities

    @property
    def stays_in_span(self) -> bool:
        """Whether every change to an MLP's first layer lies in the span of the training inputs."""
        sgd = self.sgd
        return self.network.ntk is not None and sgd.optimiser == "sgd" and not (sgd.weight_decay or sgd.augments)
