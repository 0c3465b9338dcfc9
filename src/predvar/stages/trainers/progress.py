"""Long training: progress on the terminal, and checkpoints to resume from."""

import shutil
import sys
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from predvar.ensembles.monitor import Diverged, Monitor, State
from predvar.errors import PredvarError
from predvar.specs.members import TrainSpec
from predvar.stages.task import Task
from predvar.stages.trainers import checkpoints
from predvar.store import arrays
from predvar.store.folders import replacing

PROGRESS_SECONDS = 15.0


class Trainings(Monitor):
    """The trainings of one job, in turn. Finished ones are kept as arrays, and the current one by Orbax."""

    def __init__(self, spec: TrainSpec, task: Task, step_setting: str) -> None:
        self.spec, self.task, self.step_setting = spec, task, f"{spec.key}.{step_setting}"
        self.shown = time.monotonic()
        self.first: tuple[float, int] | None = None

    def block(self, train_member: Callable[[int], dict[str, Any]]) -> dict[str, Any]:
        """What `train_member` gives for each member of the job's block."""
        results = {}
        for member in self.spec.indices:
            self.label = f"member {member}"
            self.member, self.member_folder = member, self.task.checkpoints / f"member-{member}"
            results[str(member)] = self._once(self.member_folder.with_suffix(".npz"), partial(train_member, member))
            shutil.rmtree(self.member_folder, ignore_errors=True)
        return results

    def train(self, model: str, train: Callable[[Monitor], dict[str, Any]]) -> dict[str, Any]:
        """One construction of the current member."""
        self.label, self.folder = f"{model}, member {self.member}", self.member_folder / model
        try:
            return self._once(self.folder.with_suffix(".npz"), partial(train, self))
        except Diverged as error:
            raise PredvarError(f"{self.label} {error}: lower {self.step_setting}") from None

    def resume(self, state: State) -> State:
        self.saved, self.first = time.monotonic(), None
        return checkpoints.restore(self.folder, state, self._say)

    def update(self, state: State, step: int, loss: float, steps_left: float) -> None:
        now = time.monotonic()
        self.first = self.first or (now, step)
        if now - self.shown >= PROGRESS_SECONDS and step > self.first[1]:
            left = steps_left * (now - self.first[0]) / (step - self.first[1])
            self._say(f"step {step}, loss {loss:.3g}, about {timedelta(seconds=round(left))} left")
            self.shown = now
        if now - self.saved >= self.task.checkpoint_seconds:
            checkpoints.save(self.folder, step, state)
            self.saved = time.monotonic()

    def _say(self, text: str) -> None:
        print(f"{self.task.key}: {self.label}: {text}", file=sys.stderr, flush=True)

    def _once(self, path: Path, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """The result of `compute`, unless an interrupted job has left it."""
        if path.exists():
            try:
                return arrays.load(path)
            except (BadZipFile, EOFError, KeyError, ValueError):
                self._say(f"the checkpoint {path} is damaged, so it is trained again")
        result = compute()
        with replacing(path) as temporary:
            arrays.save(temporary, result)
        return arrays.load(path)
