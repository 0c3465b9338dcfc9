"""How linear members are trained."""

from typing import Literal

from predvar.settings.fields import Real, Section
from predvar.settings.networks import NetworkSettings


class LinearTraining(Section):
    """`expand` also solves for the expansion that the five terms need."""

    trainer: Literal["linear"] = "linear"
    network: NetworkSettings
    expand: bool = False
    ridge: Real | Literal["auto"] = 0.0

    @property
    def label(self) -> str:
        """What claims.csv calls this kind of training."""
        return "linear"
