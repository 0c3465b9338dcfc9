"""The settings and claims of the experiments that remove a noise source from trained ensembles."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, model_validator

from predvar.analysis.statements import Claim, Target
from predvar.choices.constructions import CONSTRUCTIONS, PLAIN, UNPAIRED, Construction
from predvar.experiments.sections import DetectionEntry, Ensemble
from predvar.settings.fields import Positive, one_of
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

BEATS_CONTROL = Claim(
    name="beats_control",
    text="Removing a noise source can beat a control that removes nothing",
    target=Target(low=0),
    holds_if=("better",),
    position=60,
    ours=True,
)


def _can_be_compared(names: tuple[str, ...]) -> tuple[str, ...]:
    if PLAIN.name not in names or len(set(names)) < len(names):
        raise ValueError("should hold `plain`, which the others are compared with, and no name twice")
    return names


Constructions = Annotated[tuple[Annotated[str, one_of(CONSTRUCTIONS)], ...], AfterValidator(_can_be_compared)]


class RemovalEntry(DetectionEntry):
    all_classes = True
    typeset = True

    constructions: Constructions = ("plain", "a", "c")
    scale: Positive = 1.0

    @property
    def trained_with(self) -> dict[str, Any]:
        """The fields that the settings of both trainers take from this section."""
        return {"constructions": self.constructions, "scale": None if self.scale == 1 else self.scale}

    @model_validator(mode="after")
    def _scale_has_an_effect(self) -> Self:
        chosen = [CONSTRUCTIONS[name] for name in self.constructions]
        if self.scale != 1 and all(each.scaled(self.scale) == each for each in chosen):
            raise ValueError("`scale` has no effect, since none of the `constructions` adds a function, as `a` does")
        return self


def removals(training: Training) -> list[Construction]:
    """The constructions of this training that lack a noise source."""
    return [each for name, each in CONSTRUCTIONS.items() if each.removes_noise and name in training.constructions]


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    training = ensemble.training
    plain, control = PLAIN.model(training.trainer), UNPAIRED.model(training.trainer)
    models = [construction.model(training.trainer) for construction in removals(training)]
    for name in ood:
        for model in models:
            yield Test(REMOVAL_HELPS, f"AUROC of {model} minus {plain}", model, name)
            if UNPAIRED.name in training.constructions:
                yield Test(BEATS_CONTROL, f"AUROC of {model} minus {control}", model, name)
    for model in models:
        yield Test(ACCURACY_CHANGES, f"accuracy of {model} minus {plain}", model)
