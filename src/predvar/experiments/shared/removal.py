"""The settings and claims of the experiments that remove a noise source from trained ensembles."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import field_validator

from predvar.experiments.sections import DetectionEntry, Ensemble
from predvar.settings.members import Training
from predvar.settings.present import Claim, Target, Test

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

    constructions: tuple[Literal["plain", "a", "c", "prior"], ...] = ("plain", "a", "c")

    @field_validator("constructions")
    @classmethod
    def _can_be_compared(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if "plain" not in names or len(set(names)) < len(names):
            raise ValueError("should hold `plain`, which the others are compared with, and no name twice")
        return names


def removals(training: Training) -> list[str]:
    """The models that lack a noise source. `prior` is a rival, and no claim is about it."""
    assert training.trainer == "gd" or training.trainer == "sgd"
    return [f"{training.trainer}_{name}" for name in ("a", "c") if name in training.constructions]


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    plain, models = ensemble.training.trainer, removals(ensemble.training)
    for name in ood:
        for model in models:
            yield Test(REMOVAL_HELPS, f"AUROC of {model} minus {plain}", model, name)
    for model in models:
        yield Test(ACCURACY_CHANGES, f"accuracy of {model} minus {plain}", model)
