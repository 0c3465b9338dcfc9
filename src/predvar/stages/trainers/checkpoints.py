"""Long training: its progress, and the checkpoints to resume from, an Orbax folder per step of which two are kept."""

import io
import shutil
import sys
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import jax
import numpy as np

from predvar.ensembles.monitor import Diverged, Monitor, State, Supervisor, steps_left
from predvar.errors import PredvarError
from predvar.settings.members import TrainSpec
from predvar.stages.files import Workspace
from predvar.store import arrays
from predvar.store.folders import replacing, write_text
from predvar.store.hashing import Hashes, of_json

KEPT = 2
CHECKSUM = "sha256"


def save(folder: Path, step: int, state: Any) -> None:
    from orbax import checkpoint  # slow to import, and short jobs never need it

    # Orbax renames a folder into place, so other names are what a killed job left.
    for unfinished in [path for path in folder.glob("*") if not path.name.isdigit()]:
        shutil.rmtree(unfinished)
    with checkpoint.Checkpointer(checkpoint.StandardCheckpointHandler()) as checkpointer:
        checkpointer.save(folder.resolve() / str(step), _leaves(state), force=True)
    write_text(folder / str(step) / CHECKSUM, _checksum(folder / str(step)))
    for old in _newest_first(folder)[KEPT:]:
        shutil.rmtree(old)


def restore(folder: Path, initial: State, say: Callable[[str], None]) -> State:
    """The state in the newest whole checkpoint, or else `initial`.

    Only the checksum says that one is damaged. Any error in reading it may pass, so that fails the job instead.
    """
    for path in _newest_first(folder):
        from orbax import checkpoint

        if not (path / CHECKSUM).exists() or (path / CHECKSUM).read_bytes() != _checksum(path).encode():
            say(f"the checkpoint {path} is damaged, so training goes back to before it")
            shutil.rmtree(path)
            continue
        with checkpoint.Checkpointer(checkpoint.StandardCheckpointHandler()) as checkpointer:
            leaves = checkpointer.restore(path.resolve(), args=checkpoint.args.StandardRestore(_leaves(initial)))
        say(f"resuming from step {path.name}")
        return jax.tree.unflatten(jax.tree.structure(initial), [leaves[str(i)] for i in range(len(leaves))])
    return initial


def _checksum(step: Path) -> str:
    hashes, files = Hashes(), sorted(path for path in step.rglob("*") if path.name != CHECKSUM)
    return of_json([hashes(path) for path in files])


def _newest_first(folder: Path) -> list[Path]:
    return sorted((path for path in folder.glob("*") if path.name.isdigit()), key=lambda path: -int(path.name))


def _leaves(state: Any) -> dict[str, np.ndarray]:
    return {str(index): np.array(leaf) for index, leaf in enumerate(jax.tree.leaves(state))}


PROGRESS_SECONDS = 15.0
LEARNED = 0.99
"""A member has learned something if its loss is below this share of the best constant's."""


class Goal(NamedTuple):
    """What a training must reach: its `tolerance`, or at least a lower loss than the best constant has.

    Messages name the settings of the size and of the number of its steps.
    """

    loss_of_constant: float
    tolerance: float | None
    step_setting: str
    length_setting: str


class Trainings(Supervisor, Monitor):
    """The trainings of one job, in turn. Finished ones are kept as arrays, and the current one by Orbax."""

    def __init__(self, spec: TrainSpec, workspace: Workspace, goal: Goal) -> None:
        self.spec, self.workspace, self.goal = spec, workspace, goal
        self.shown = time.monotonic()
        self.first: tuple[float, int] | None = None

    def block(self, train_member: Callable[[int], dict[str, Any]]) -> dict[str, Any]:
        """What `train_member` gives for each member of the job's block."""
        results = {}
        for member in self.spec.indices:
            self.label = f"member {member}"
            self.member, self.member_folder = member, self.workspace.checkpoints / f"member-{member}"
            results[str(member)] = self._once(self.member_folder.with_suffix(".npz"), partial(train_member, member))
            shutil.rmtree(self.member_folder, ignore_errors=True)
        return results

    def train(self, model: str, train: Callable[[Monitor], dict[str, Any]]) -> dict[str, Any]:
        """One construction of the current member."""
        self.label, self.folder = f"{model}, member {self.member}", self.member_folder / model
        goal, key = self.goal, self.spec.key
        try:
            fit = self._once(self.folder.with_suffix(".npz"), partial(train, self))
        except Diverged as error:
            raise PredvarError(f"{self.label} {error}: lower {key}.{goal.step_setting}") from None
        if fit["final_loss"] >= max(LEARNED * goal.loss_of_constant, goal.tolerance or 0):
            raise PredvarError(
                f"{self.label} ends no better than a constant, with a training loss of {fit['final_loss']:.3g} against "
                f"{goal.loss_of_constant:.3g}: raise {key}.{goal.length_setting}, or change {key}.{goal.step_setting}"
            )
        return fit

    def resume(self, state: State) -> State:
        self.saved, self.first = time.monotonic(), None
        return restore(self.folder, state, self._say)

    def update(self, state: State, losses: np.ndarray, tolerance: float | None, most_steps: int) -> None:
        now, step = time.monotonic(), len(losses)
        self.first = self.first or (now, step)
        if now - self.shown >= PROGRESS_SECONDS and step > self.first[1]:
            left = steps_left(losses, tolerance, most_steps) * (now - self.first[0]) / (step - self.first[1])
            self._say(f"step {step}, loss {losses[-1]:.3g}, about {timedelta(seconds=round(left))} left")
            self.shown = now
        if now - self.saved >= self.workspace.checkpoint_seconds:
            save(self.folder, step, state)
            self.saved = time.monotonic()

    def _say(self, text: str) -> None:
        print(f"{self.workspace.label}: {self.label}: {text}", file=sys.stderr, flush=True)

    def _once(self, path: Path, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """The result of `compute`, unless an interrupted job has left it."""
        if path.exists():
            # Read first, since zipfile would report an error of the disk as damage.
            content = io.BytesIO(path.read_bytes())
            try:
                return arrays.load(content)
            except (BadZipFile, EOFError, KeyError, ValueError):
                self._say(f"the checkpoint {path} is damaged, so it is trained again")
        result = compute()
        with replacing(path) as temporary:
            arrays.save(temporary, result)
        return arrays.load(path)
