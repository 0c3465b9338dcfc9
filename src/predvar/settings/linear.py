"""How linear members are trained."""

from typing import ClassVar, Literal

from predvar.settings.fields import Real, Section
from predvar.settings.networks import NetworkSettings


class LinearTraining(Section):
    """`expand` also solves for the expansion that the five terms need."""

    constructions: ClassVar[tuple[str, ...]] = ("plain", "a", "c")
    """One draw of the weights gives all of the linear models."""
    input_precision: ClassVar[str] = "float64"
    gives_probabilities: ClassVar[bool] = False

    trainer: Literal["linear"] = "linear"
    network: NetworkSettings
    expand: bool = False
    ridge: Real | Literal["auto"] = 0.0

    @property
    def label(self) -> str:
        """What claims.csv calls this kind of training."""
        return "linear"
