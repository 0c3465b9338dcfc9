"""The analytical terms of one hidden ReLU layer are right."""

from collections.abc import Iterator, Sequence

from predvar.experiments.kind import Test
from predvar.experiments.sections import Ensemble
from predvar.specs.present import Claim, Target

ONE_LAYER = Claim(
    name="one_layer",
    text="The one-layer theory predicts sampled ensembles",
    target=Target(low=0.9, high=1.1),
    position=20,
)


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    for term in ("v_a", "v_c", "v_i"):
        yield Test(ONE_LAYER, f"sampled over predicted {term}", term)
