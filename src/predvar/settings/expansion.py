"""How members are expanded to first order about the infinite-width kernel. None of them is trained."""

from typing import ClassVar, Literal

from predvar.settings.fields import Real, Section
from predvar.settings.networks import NetworkSettings


class ExpansionTraining(Section):
    constructions: ClassVar[tuple[str, ...]] = ("plain", "a", "c")
    """One draw of the weights gives all of the linear models."""
    input_precision: ClassVar[str] = "float64"
    gives_probabilities: ClassVar[bool] = False

    trainer: Literal["expansion"] = "expansion"
    network: NetworkSettings
    ridge: Real = 0.0

    @property
    def label(self) -> str:
        """What claims.csv calls this kind of training."""
        return "linear"
