"""Each term of the variance follows its power of the width."""

from collections.abc import Iterator, Sequence

from predvar.analysis.orders import fitted_over, near
from predvar.experiments.kind import Test
from predvar.experiments.sections import Ensemble
from predvar.specs.present import Claim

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
