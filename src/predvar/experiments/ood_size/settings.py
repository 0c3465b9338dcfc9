"""The section `ood_size` of the config."""

from typing import Self

from pydantic import model_validator

from predvar.experiments.sections import DetectionEntry, Ensemble, NetworkAtWidth
from predvar.settings.expansion import ExpansionTraining
from predvar.settings.fields import Count, Real


class Settings(DetectionEntry, NetworkAtWidth):
    all_classes = True

    sizes: tuple[Count, ...] = (100, 300, 1000, 3000, 10_000)
    """`data.train` is the largest size. Those of these that are below it come before it."""
    ridge: Real = 0.0
    keep_predictions: bool = False

    @model_validator(mode="after")
    def _has_a_largest_size(self) -> Self:
        if self.data.train == "all":
            raise ValueError("`data.train` should be a number here: the kernel takes 8 N^2 bytes")
        return self

    def resolve(self) -> dict[str, Ensemble]:
        largest, training = int(self.data.train), ExpansionTraining(network=self.network, ridge=self.ridge)
        return {
            f"n{size}": self.replicated(self.ensemble(self.data.model_copy(update={"train": size}), training))
            for size in sorted({min(size, largest) for size in (*self.sizes, largest)})
        }
