"""The section `toy_variance` of the config, and its claims.

Functional noise follows distance, and kernel noise angle. Both statements come from a public summary of the paper's
Figure 1, and not from its prose.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from predvar.analysis.statements import Claim, Target
from predvar.experiments.sections import Ensemble, NetworkAtWidth
from predvar.experiments.shared.plane import MapEntry, SetName
from predvar.experiments.sweep import suffix_of
from predvar.settings.data import Grid, ToySet
from predvar.settings.fields import Name, Real
from predvar.settings.linear import LinearTraining
from predvar.settings.present import Test


class Controls(NetworkAtWidth):
    """Other training sets, and other bias scales on the mapped set, on which the two claims are tested too."""

    data: list[SetName]
    sigma_b: tuple[Real, ...] = ()


class Settings(MapEntry):
    ensembles: Annotated[dict[Name, NetworkAtWidth], Field(min_length=1)]
    controls: Controls | None = None

    def resolve(self) -> dict[str, Ensemble]:
        mapped = {
            name: sizes.ensemble(self.training_set, LinearTraining(network=sizes.network))
            for name, sizes in self.ensembles.items()
        }
        return mapped | {name: control._replace(drawn=False) for name, control in self._controls()}

    def _controls(self) -> Iterator[tuple[str, Ensemble]]:
        if not (controls := self.controls):
            return
        for name in self._control_sets():
            yield f"control-{name}", controls.ensemble(ToySet(toy=name), LinearTraining(network=controls.network))
        for scale in controls.sigma_b:
            training = LinearTraining(network=controls.network.model_copy(update={"sigma_b": scale}))
            name = "control-sigma_b" + suffix_of({"sigma_b": str(scale)})
            yield name, controls.ensemble(self.training_set, training)._replace(remark=f"sigma_b: {scale}")

    def points(self) -> Grid:
        probed = [self.training_set, *(ToySet(toy=name) for name in self._control_sets())]
        return super().points().model_copy(update={"probed": probed})

    def _control_sets(self) -> list[str]:
        return [name for name in dict.fromkeys(self.controls.data) if name != self.data] if self.controls else []

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for name, _ in self._controls():
            if name in self.ensembles:
                raise ValueError(f"the name {name} is taken by `controls`, so rename that ensemble")
        return self


DISTANCE = Claim(
    name="geometry_a",
    text="Functional noise depends more on distance than kernel noise does",
    target=Target(low=0),
    position=30,
)
ANGLE = Claim(
    name="geometry_c",
    text="Kernel noise depends more on angle than functional noise does",
    target=Target(low=0),
    position=31,
)


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    yield Test(DISTANCE, "rank correlation of V with the distance to the data, lin_a minus lin_c")
    yield Test(ANGLE, "ln V turned from a point minus ln V along its ray, lin_c minus lin_a")
