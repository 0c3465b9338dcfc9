"""The settings and claims of the experiments that remove a noise source from trained ensembles."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import field_validator

from predvar.analysis.statements import Claim, Target
from predvar.choices.constructions import CONSTRUCTIONS, Construction
from predvar.experiments.sections import DetectionEntry, Ensemble
from predvar.settings.fields import one_of
from predvar.settings.members import Training
from predvar.settings.present import Test

REMOVAL_HELPS = Claim(
    name="removal_helps",
    text="Removing a noise source can improve OOD detection",
    target=Target(low=0),
    holds_if=("better",),
    position=51,
)
ACCURACY_CHANGES = Claim(
    name="accuracy_changes",
    text="Removing a noise source changes the accuracy",
    target=Target(low=0, high=0, outside=True),
    holds_if=("better", "worse"),
    position=52,
)


class RemovalEntry(DetectionEntry):
    all_classes = True
    typeset = True

    constructions: tuple[Annotated[str, one_of(CONSTRUCTIONS)], ...] = ("plain", "a", "c")

    @field_validator("constructions")
    @classmethod
    def _can_be_compared(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if "plain" not in names or len(set(names)) < len(names):
            raise ValueError("should hold `plain`, which the others are compared with, and no name twice")
        return names


def removals(training: Training) -> list[Construction]:
    """The constructions of this training that lack a noise source."""
    return [each for name, each in CONSTRUCTIONS.items() if each.removes_noise and name in training.constructions]


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    plain = ensemble.training.trainer
    models = [construction.model(plain) for construction in removals(ensemble.training)]
    for name in ood:
        for model in models:
            yield Test(REMOVAL_HELPS, f"AUROC of {model} minus {plain}", model, name)
    for model in models:
        yield Test(ACCURACY_CHANGES, f"accuracy of {model} minus {plain}", model)
