"""How members are trained: a spec per trainer, with the sections of the settings that it needs."""

from typing import Annotated, Literal

from pydantic import Field

from predvar.specs.fields import Count, Fraction, Positive, Real, Section, Whole
from predvar.specs.networks import Classifier, Network

Method = Literal["momentum", "flow"]


class Descent(Section):
    method: Method = "momentum"
    tolerance: Positive = 1e-4
    max_steps: Count = 20_000
    step_size: Positive = 1.0
    momentum: Fraction = 0.97
    precision: Literal["float32", "float64"] = "float64"


class Sgd(Section):
    """Nesterov momentum, with a learning rate that warms up over 5 % of the steps and then falls as a cosine."""

    epochs: Count = 10
    batch: Count = 64
    learning_rate: Positive = 0.02
    momentum: Fraction = 0.9
    weight_decay: Real = 5e-4
    crop: Whole = 0
    flip: bool = False
    shared_batches: bool = True
    precision: Literal["float32", "float64"] = "float32"


class LinearTraining(Section):
    """`expand` also solves for the expansion that the five terms need."""

    trainer: Literal["linear"] = "linear"
    network: Network
    expand: bool = False


class GdTraining(Section):
    trainer: Literal["gd"] = "gd"
    network: Network
    descent: Descent
    constructions: tuple[str, ...] = ("plain", "a", "c")
    drift: bool = False
    """Also measure how far training moves the kernel of the last construction."""
    expand: bool = False
    """Also keep the signals from which the five terms of the plain member's twin follow."""
    finer: Descent | None = None
    """Also train the plain member a second time, in this way."""


class SgdTraining(Section):
    trainer: Literal["sgd"] = "sgd"
    network: Classifier
    sgd: Sgd
    constructions: tuple[str, ...] = ("plain", "a", "c")


Training = Annotated[LinearTraining | GdTraining | SgdTraining, Field(discriminator="trainer")]
