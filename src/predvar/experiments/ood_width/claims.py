"""The two noise sources are different detectors."""

from collections.abc import Iterator, Sequence

from predvar.experiments.kind import Test
from predvar.experiments.sections import Ensemble
from predvar.specs.present import Claim, Target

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
