"""What the train and predict stages need from a trainer's module."""

from typing import Any, Protocol

from predvar.specs.data import Points
from predvar.specs.members import EnsembleSpec, TrainSpec
from predvar.stages.task import Task


class Trainer(Protocol):
    """Both give nested mappings of arrays, laid out as `stages/results.py` reads them."""

    def train(self, spec: TrainSpec, task: Task) -> dict[str, Any]:
        """What is kept of a block of members."""

    def predict(self, ensemble: EnsembleSpec, points: Points, task: Task) -> dict[str, Any]:
        """Every member's predictions."""
