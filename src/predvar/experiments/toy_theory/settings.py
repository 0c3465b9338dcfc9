"""The section `toy_theory` of the config."""

from typing import Annotated

from pydantic import Field

from predvar.experiments.sections import (
    Ensemble,
    OneWidth,
    ToyEntry,
)
from predvar.specs.data import Sweeps, ToySet
from predvar.specs.fields import Positive, Whole
from predvar.specs.networks import Network
from predvar.specs.training import LinearTraining


class Settings(ToyEntry, OneWidth):
    probes: Annotated[Whole, Field(ge=2)] = 13
    radius: Positive = 4.0

    def resolve(self) -> dict[str, Ensemble]:
        training = LinearTraining(network=Network(depth=1), expand=True)
        return {name: self.ensemble(ToySet(toy=name), training) for name in ("point", "star")}

    def points(self) -> Sweeps:
        return Sweeps(probes=self.probes, radius=self.radius)

    def data_title(self) -> str:
        return "One point (N = 1) and the star (N = 12)"
