"""The checkpoints of one training: an Orbax folder per step, of which the last two are kept."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np

State = TypeVar("State")
KEPT = 2


def save(folder: Path, step: int, state: Any) -> None:
    from orbax import checkpoint  # slow to import, and short jobs never need it

    # Orbax renames a folder into place, so other names are what a killed job left.
    for unfinished in [path for path in folder.glob("*") if not path.name.isdigit()]:
        shutil.rmtree(unfinished)
    with checkpoint.Checkpointer(checkpoint.StandardCheckpointHandler()) as checkpointer:
        checkpointer.save(folder.resolve() / str(step), _leaves(state), force=True)
    for old in _newest_first(folder)[KEPT:]:
        shutil.rmtree(old)


def restore(folder: Path, initial: State, say: Callable[[str], None]) -> State:
    """The state in the newest checkpoint that can be read, or else `initial`."""
    for path in _newest_first(folder):
        from orbax import checkpoint

        try:
            with checkpoint.Checkpointer(checkpoint.StandardCheckpointHandler()) as checkpointer:
                leaves = checkpointer.restore(path.resolve(), args=checkpoint.args.StandardRestore(_leaves(initial)))
        except MemoryError:
            raise
        except Exception:  # The type depends on which of the checkpoint's files is damaged.
            say(f"the checkpoint {path} is damaged, so training goes back to before it")
            shutil.rmtree(path)
            continue
        say(f"resuming from step {path.name}")
        return jax.tree.unflatten(jax.tree.structure(initial), [leaves[str(i)] for i in range(len(leaves))])
    return initial


def _newest_first(folder: Path) -> list[Path]:
    return sorted((path for path in folder.glob("*") if path.name.isdigit()), key=lambda path: -int(path.name))


def _leaves(state: Any) -> dict[str, np.ndarray]:
    return {str(index): np.array(leaf) for index, leaf in enumerate(jax.tree.leaves(state))}
