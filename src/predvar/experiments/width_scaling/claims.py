"""Each term of the variance follows its power of the width."""

from collections.abc import Iterator, Sequence

from predvar.analysis.orders import fitted_over, near
from predvar.experiments.kind import Test
from predvar.experiments.sections import Ensemble
from predvar.specs.present import Claim

POWERS = {"v_a": 0, "v_c": -1, "v_i": -1, "v_cor": -1, "v_res": -2}
ORDERS = {
    term: Claim(
        name=term.replace("v_", "order_"),
        text=f"{term} scales as the width to the power {power}",
        target=near(power),
        position=10,
    )
    for term, power in POWERS.items()
}


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    for term, claim in ORDERS.items():
        yield Test(claim, f"slope of {term} {fitted_over(ensemble.widths)}")
