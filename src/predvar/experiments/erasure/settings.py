"""The section `erasure` of the config, and its claims.

Training changes the variance by more than the terms beyond first order, and the optimiser is not the cause.
"""

from collections.abc import Iterator, Sequence

from predvar.analysis.statements import Claim, Target
from predvar.experiments.sections import DataEntry, Ensemble, NetworkAtWidths
from predvar.settings.fields import Positive
from predvar.settings.gd import Descent, GdTraining
from predvar.settings.present import Test

STEP_DIVISOR, TOLERANCE_DIVISOR = 2, 100
"""How much finer the second training is, which tests the optimiser."""


class ExactDescent(Descent):
    """The remainder is tiny, so what is left of the loss must be tinier."""

    tolerance: Positive = 1e-10


class Settings(DataEntry, NetworkAtWidths):
    least_members = 3
    fits_slopes = True
    keeps_weights = False

    descent: ExactDescent = ExactDescent()

    def resolve(self) -> dict[str, Ensemble]:
        finer = {
            "step_size": self.descent.step_size / STEP_DIVISOR,
            "tolerance": self.descent.tolerance / TOLERANCE_DIVISOR,
            "max_steps": self.descent.max_steps * 2 * STEP_DIVISOR,
        }
        training = GdTraining(
            network=self.network,
            descent=self.descent,
            constructions=("plain", "c"),
            expand=True,
            finer=self.descent.model_copy(update=finer),
        )
        return {self.network.kind: self.ensemble(self.data, training)}


ERASED = Claim(
    name="erased",
    text="Training erases a description finer than first order",
    target=Target(low=1),
    position=43,
)
NOT_OPTIMISER = Claim(
    name="not_optimiser",
    text="A smaller step and a tighter tolerance leave training's change within its interval",
    target=Target(low=-1, high=1),
    position=61,
    ours=True,
)


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    width = ensemble.widths[-1]
    yield Test(ERASED, f"|V[gd] - V[lin]| over |v_res| at h = {width}")
    yield Test(NOT_OPTIMISER, f"shift of V[gd] under a finer descent, in half-intervals of the change, at h = {width}")
