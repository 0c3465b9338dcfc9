"""The section `erasure` of the config."""

from predvar.experiments.sections import DataEntry, Ensemble, NetworkAtWidths
from predvar.specs.fields import Positive
from predvar.specs.training import Descent, GdTraining, Method

STEP_DIVISOR, TOLERANCE_DIVISOR = 2, 100
"""How much finer the second training is, which tests the optimiser."""


class ExactDescent(Descent):
    """The remainder is tiny, so what is left of the loss must be tinier."""

    method: Method = "flow"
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
