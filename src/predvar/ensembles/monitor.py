"""How a trainer tells its caller where it stands, and how it fails."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

State = TypeVar("State")

BLOWN_UP = 1e6
"""A loss this many times the first one counts as divergence, even while it is finite."""


class Diverged(ArithmeticError):
    """The loss blew up at `step`."""

    def __init__(self, step: int) -> None:
        super().__init__(f"diverged at step {step}")
        self.step = step


def check(losses: np.ndarray) -> None:
    """Raise `Diverged` at the first loss that has blown up."""
    bad = np.flatnonzero(~(losses <= BLOWN_UP * max(losses[0], 1.0)) | ~np.isfinite(losses))
    if len(bad):
        raise Diverged(int(bad[0]))


class Monitor:
    """The watcher of one training. This class does nothing; the pipeline's shows progress and keeps checkpoints."""

    def resume(self, state: State) -> State:
        """The state to go on from, given the initial one."""
        return state

    def update(self, state: State, step: int, loss: float, steps_left: float) -> None:
        """Called between steps, with everything that the training needs to go on."""


class Supervisor:
    """Runs the trainings of a member in turn. The pipeline's supervisor also keeps each finished one on disk."""

    def train(self, model: str, train: Callable[[Monitor], dict[str, Any]]) -> dict[str, Any]:
        """The arrays that `train` returns. `model` names the ensemble, such as `gd_c`."""
        return train(Monitor())
