"""The section `survival` of the config, and its claims.

Training barely moves the kernel, so both noise sources survive it.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from pydantic import Field

from predvar.analysis.slopes import fitted_over, near
from predvar.analysis.statements import Claim, Target
from predvar.choices.activations import ACTIVATIONS
from predvar.experiments.sections import DataEntry, Ensemble, NetworkAtWidths
from predvar.settings.fields import Count, Name, Positive
from predvar.settings.gd import Descent, GdTraining
from predvar.settings.present import Test

ALL = ("plain", "a", "c")


class CloseDescent(Descent):
    """The gap to a twin is small, so it needs a closer fit."""

    tolerance: Positive = 1e-6


class PairedEnsemble(NetworkAtWidths):
    constructions: Annotated[tuple[Literal["plain", "a", "c"], ...], Field(min_length=1)] = ("plain", "a", "c")


class Settings(DataEntry):
    least_members = 3
    fits_slopes = True
    keeps_weights = False

    ensembles: Annotated[dict[Name, PairedEnsemble], Field(min_length=1)]
    descent: CloseDescent = CloseDescent()
    shared_draws: Count = 8
    """At most: each needs two members for its variance."""

    def resolve(self) -> dict[str, Ensemble]:
        return {name: own.ensemble(self.data, self._training(own)) for name, own in self.ensembles.items()}

    def _training(self, own: PairedEnsemble) -> GdTraining:
        constructions = tuple(name for name in ALL if name in own.constructions)
        shared = min(self.shared_draws, own.members // 2) if "a" in constructions else 1
        return GdTraining(
            network=own.network, descent=self.descent, constructions=constructions, shared_draws=shared, drift=True
        )


KERNEL_DRIFT = Claim(name="kernel_drift", text="Training moves the kernel by O(1/h)", target=near(-1), position=40)
LINEAR_GAP = Claim(
    name="linear_gap", text="A trained member stays within O(1/h) of its linear twin", target=near(-1), position=41
)
SURVIVAL = Claim(name="survival", text="Each noise source survives training", target=Target(high=0.15), position=42)

PAIRS = {"plain": ("gd", "lin"), "a": ("gd_a", "lin_a"), "c": ("gd_c", "lin_c")}
"""Each construction's trained model, and its twin."""


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    training = ensemble.training
    assert isinstance(training, GdTraining)
    # The argument needs a smooth activation, so any other is only a control.
    if not ACTIVATIONS[training.network.activation].smooth:
        return
    pairs = [PAIRS[name] for name in training.constructions]
    yield Test(KERNEL_DRIFT, f"slope of the kernel drift {fitted_over(ensemble.widths)}", pairs[-1][0])
    for model, twin in pairs:
        given = ", given the shared draw" if model == "gd_a" and training.shared_draws == 1 else ""
        yield Test(LINEAR_GAP, f"slope of |{model} - {twin}| {fitted_over(ensemble.widths)}{given}", model)
        yield Test(SURVIVAL, f"twin error of {model} at h = {ensemble.widths[-1]}{given}", model)
