"""How a trainer tells its caller where it stands, and how it fails."""

import math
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


def steps_left(losses: np.ndarray, tolerance: float | None, most_steps: int) -> float:
    """How many more steps a training should take, if its loss keeps falling exponentially."""
    done, allowed = len(losses), most_steps - len(losses)
    if not tolerance or done < 8:
        return allowed
    # The loss of one minibatch is noisy, so the slope joins the means of two long stretches.
    steps, logarithms = np.arange(done), np.log(np.maximum(losses, tolerance))
    earlier, latest = slice(done // 8, done // 2), slice(-(done // 4), None)
    fall = (logarithms[earlier].mean() - logarithms[latest].mean()) / (steps[latest].mean() - steps[earlier].mean())
    return min(allowed, (logarithms[latest].mean() - math.log(tolerance)) / fall) if fall > 0 else allowed


class Monitor:
    """The watcher of one training. This class does nothing; the pipeline's shows progress and keeps checkpoints."""

    def resume(self, state: State) -> State:
        """The state to go on from, given the initial one."""
        return state

    def update(self, state: State, losses: np.ndarray, tolerance: float | None, most_steps: int) -> None:
        """Called between steps, with everything that the training needs to go on, and the loss of each step so far."""


class Supervisor:
    """Runs the trainings of a member in turn. The pipeline's supervisor also keeps each finished one on disk."""

    def train(self, model: str, train: Callable[[Monitor], dict[str, Any]]) -> dict[str, Any]:
        """The arrays that `train` returns. `model` names the ensemble, such as `gd_c`."""
        return train(Monitor())
