"""The section `toy_theory` of the config, and its claims.

The analytical terms of one hidden ReLU layer are right.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from predvar.analysis.statements import Claim, Target
from predvar.experiments.sections import (
    Ensemble,
    OneWidth,
    ToyEntry,
)
from predvar.settings.data import Sweeps, ToySet
from predvar.settings.fields import Positive, Whole
from predvar.settings.linear import LinearTraining
from predvar.settings.networks import NetworkSettings
from predvar.settings.present import Test


class Settings(ToyEntry, OneWidth):
    probes: Annotated[Whole, Field(ge=2, le=100_000)] = 13
    radius: Positive = 4.0

    def resolve(self) -> dict[str, Ensemble]:
        training = LinearTraining(network=NetworkSettings(depth=1), expand=True)
        return {name: self.ensemble(ToySet(toy=name), training) for name in ("point", "star")}

    def points(self) -> Sweeps:
        return Sweeps(probes=self.probes, radius=self.radius)

    def data_title(self) -> str:
        return "One point (N = 1) and the star (N = 12)"


ONE_LAYER = Claim(
    name="one_layer",
    text="The one-layer theory predicts sampled ensembles",
    target=Target(low=0.9, high=1.1),
    position=20,
)


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    for term in ("v_a", "v_c", "v_i"):
        yield Test(ONE_LAYER, f"sampled over predicted {term}", term)
