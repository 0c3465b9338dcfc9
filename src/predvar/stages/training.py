"""Long training: progress on the terminal, and checkpoints to resume from."""

import shutil
import sys
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np

from predvar.ensembles.monitor import Diverged, Monitor, State
from predvar.errors import PredvarError
from predvar.folders import replacing
from predvar.stages import arrays
from predvar.stages.problems import members
from predvar.stages.task import Task

PROGRESS_SECONDS = 15.0


class Trainings(Monitor):
    """The trainings of one job, in turn. Finished ones are kept as arrays, and the current one by Orbax."""

    def __init__(self, task: Task, step_setting: str) -> None:
        self.task, self.step_setting = task, f"{task.settings['key']}.{step_setting}"
        self.shown = time.monotonic()
        self.first: tuple[float, int] | None = None

    def block(self, train_member: Callable[[int], dict[str, Any]]) -> dict[str, Any]:
        """What `train_member` gives for each member of the job's block."""
        results = {}
        for member in members(self.task.settings):
            self.member, self.member_folder = member, self.task.checkpoints / f"member-{member}"
            results[str(member)] = _once(self.member_folder.with_suffix(".npz"), partial(train_member, member))
            shutil.rmtree(self.member_folder, ignore_errors=True)
        return results

    def train(self, model: str, train: Callable[[Monitor], dict[str, Any]]) -> dict[str, Any]:
        """One construction of the current member."""
        self.label, self.folder = f"{model}, member {self.member}", self.member_folder / model
        try:
            return _once(self.folder.with_suffix(".npz"), partial(train, self))
        except Diverged as error:
            raise PredvarError(f"{self.label} {error}: lower {self.step_setting}") from None

    def resume(self, state: State) -> State:
        self.saved, self.first = time.monotonic(), None
        if not self.folder.exists():
            return state
        with _manager(self.folder) as manager:
            if manager.latest_step() is None:
                return state
            self._say(f"resuming from step {manager.latest_step()}")
            leaves = manager.restore(manager.latest_step(), args=_orbax().args.StandardRestore(_leaves(state)))
        return jax.tree.unflatten(jax.tree.structure(state), [leaves[str(i)] for i in range(len(leaves))])

    def update(self, state: State, step: int, loss: float, steps_left: float) -> None:
        now = time.monotonic()
        self.first = self.first or (now, step)
        if now - self.shown >= PROGRESS_SECONDS and step > self.first[1]:
            left = steps_left * (now - self.first[0]) / (step - self.first[1])
            self._say(f"step {step}, loss {loss:.3g}, about {timedelta(seconds=round(left))} left")
            self.shown = now
        if now - self.saved >= self.task.checkpoint_seconds:
            with _manager(self.folder) as manager:
                manager.save(step, args=_orbax().args.StandardSave(_leaves(state)))
            self.saved = time.monotonic()

    def _say(self, text: str) -> None:
        print(f"{self.task.job.key}: {self.label}: {text}", file=sys.stderr, flush=True)


def _once(path: Path, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """The result of `compute`, unless an interrupted job has left it."""
    if not path.exists():
        result = compute()
        with replacing(path) as temporary:
            arrays.save(temporary, result)
    return arrays.load(path)


def _leaves(state: Any) -> dict[str, np.ndarray]:
    return {str(index): np.array(leaf) for index, leaf in enumerate(jax.tree.leaves(state))}


def _orbax() -> Any:
    import orbax.checkpoint  # slow to import, and short jobs never need it

    return orbax.checkpoint


def _manager(folder: Path) -> Any:
    options = _orbax().CheckpointManagerOptions(
        max_to_keep=1, enable_async_checkpointing=False, cleanup_tmp_directories=True
    )
    return _orbax().CheckpointManager(folder.resolve(), options=options)
