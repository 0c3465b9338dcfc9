"""The section `ood_width` of the config, and its claims.

The two noise sources are different detectors.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from pydantic import Field

from predvar.analysis.statements import Claim, Target
from predvar.data.catalogue import CATALOGUE
from predvar.experiments.sections import (
    DetectionEntry,
    Ensemble,
    NetworkAtWidths,
)
from predvar.settings.fields import Amount, Name, Real, Replicates
from predvar.settings.linear import LinearTraining
from predvar.settings.present import Test


class Replicated(NetworkAtWidths):
    """These stand in for the experiment's `data.train` and `replicates`."""

    train: Amount | None = None
    replicates: Replicates | None = None


class Settings(DetectionEntry):
    ensembles: Annotated[dict[Name, Replicated], Field(min_length=1)]
    ridge: Real | Literal["auto"] | None = None
    """Unless it is set, built-in sets are fitted exactly, as in the paper, and a user's own get `auto`."""

    def resolve(self) -> dict[str, Ensemble]:
        return {name: self._ensemble(sizes) for name, sizes in self.ensembles.items()}

    def _ensemble(self, sizes: Replicated) -> Ensemble:
        usual: float | Literal["auto"] = 0.0 if self.data.name in CATALOGUE else "auto"
        training = LinearTraining(network=sizes.network, ridge=usual if self.ridge is None else self.ridge)
        data = self.data.model_copy(update={"train": sizes.train or self.data.train})
        return self.replicated(sizes.ensemble(data, training), sizes.replicates)


SOURCES_DIFFER = Claim(
    name="sources_differ",
    text="The two noise sources detect OOD data differently",
    target=Target(low=0, high=0, outside=True),
    holds_if=("better", "worse"),
    position=50,
)


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    for name in ood:
        yield Test(SOURCES_DIFFER, f"AUROC of lin_c minus lin_a at h = {ensemble.widths[-1]}", ood=name)
