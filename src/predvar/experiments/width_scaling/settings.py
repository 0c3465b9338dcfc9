"""The section `width_scaling` of the config, and its claims.

Each term of the variance follows its power of the width.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from predvar.analysis.slopes import fitted_over, near
from predvar.analysis.statements import Claim
from predvar.experiments.sections import DataEntry, Ensemble, NetworkAtWidths
from predvar.settings.fields import Amount, Name
from predvar.settings.linear import LinearTraining
from predvar.settings.present import Test


class ScaledEnsemble(NetworkAtWidths):
    train: Amount | None = None
    """It stands in for the experiment's `data.train`."""


class Settings(DataEntry):
    fits_slopes = True

    ensembles: Annotated[dict[Name, ScaledEnsemble], Field(min_length=1)]

    def resolve(self) -> dict[str, Ensemble]:
        found = {}
        for name, own in self.ensembles.items():
            data = self.data.model_copy(update={"train": own.train or self.data.train})
            found[name] = own.ensemble(data, LinearTraining(network=own.network, expand=True))
        return found


POWERS = {"v_a": 0, "v_c": -1, "v_i": -1, "v_cor": -1, "v_res": -2}
TEXTS = {
    "v_a": "Functional noise does not change with the width",
    "v_c": "Kernel noise falls as 1/h with the width h",
    "v_i": "The interaction of the two falls as 1/h",
    "v_cor": "Their correlation falls as 1/h",
    "v_res": "The remainder falls as 1/h²",
}
ORDERS = {
    term: Claim(name=term.replace("v_", "order_"), text=TEXTS[term], target=near(power), position=10)
    for term, power in POWERS.items()
}


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    for term, claim in ORDERS.items():
        yield Test(claim, f"slope of {term} {fitted_over(ensemble.widths)}")
