"""Refuse a user's own classifier that cannot be trained, before any job starts."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from predvar.errors import PredvarError
from predvar.specs.training import Sgd, SgdTraining
from predvar.store.folders import PACKAGE


def check(key: str, training: SgdTraining, width: int, classes: int, example: tuple[int, ...]) -> None:
    """`key` is where the experiment stands in the config."""
    network = training.network
    if not Path(network.file or "").expanduser().is_file():
        raise PredvarError(f"{key}.network.factory: there is no file {network.file}, seen from {Path.cwd()}")
    # No other setting bears on the trial, so a sweep over them needs only one.
    trial = SgdTraining(network=network, sgd=Sgd(precision=training.sgd.precision))
    if fault := _fault(trial.model_dump_json(), *map(str, (width, classes, *example))):
        raise PredvarError(f"{key}.network.factory: {network.factory}: {fault}")


@cache
def _fault(*arguments: str) -> str | None:
    variables = {"JAX_PLATFORMS": "cpu"}
    if PACKAGE.parent.name == "src":
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-P", "-m", "predvar.stages.try_network", *arguments]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        return None
    return done.stderr.strip().rpartition("\n")[2] or f"trying it ended with the exit status {done.returncode}"
