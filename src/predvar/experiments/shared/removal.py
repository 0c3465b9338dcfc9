"""The claim that the experiments with trained OOD detectors share."""

from collections.abc import Iterator, Sequence

from predvar.experiments.kind import Test
from predvar.experiments.sections import Ensemble
from predvar.specs.present import Claim, Target

REMOVAL_HELPS = Claim(
    name="removal_helps",
    text="Removing a noise source improves OOD detection",
    target=Target(low=0),
    family=True,
    position=51,
)


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    plain = ensemble.training.trainer
    for name in ood:
        for model in (f"{plain}_a", f"{plain}_c"):
            yield Test(REMOVAL_HELPS, f"AUROC of {model} minus {plain}", model, name)
