"""Whether the data and a user's own network can meet what an experiment asks. Faults show before any job starts."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from predvar.errors import PredvarError
from predvar.experiments.experiment import Experiment
from predvar.experiments.sections import Data, Ensemble
from predvar.pipeline import process
from predvar.pipeline.inventory import Contents, Inventory, prepare_jobs
from predvar.settings.data import WEIGHTS, Groups
from predvar.settings.sgd import Sgd, SgdTraining


def check(experiment: Experiment, inventory: Inventory) -> None:
    """Refuse what the data cannot give."""
    if (data := experiment.data) is None:
        return
    jobs = prepare_jobs(inventory.config, experiment)
    train = inventory.contents(jobs.pop("train").key)
    if data.features:
        del jobs[WEIGHTS]
        if not train.pixels or len(train.layout.shape) != 3 or train.layout.shape[-1] not in (1, 3):
            raise PredvarError(
                f"{experiment.key}.data.features: {data.features} takes 8-bit images in grey or RGB, and {data.name} "
                "holds none"
            )
    for name, ensemble in experiment.ensembles.items():
        _check_training(experiment, name, ensemble, train.as_features(data.features) if data.features else train)
    for name, job in jobs.items():
        if not inventory.have(job):
            continue
        test, familiar = inventory.contents(job.key), name == "test"
        title = data.name if familiar else name
        what = f"{title}'s test split"
        if job.raw_data and job.raw_data.hold_out:
            what += " (every fifth of each class)"
        _enough(f"{experiment.key}.data.test", data.test, what, test, experiment.groups(data) if familiar else None)
        if test.pixels != train.pixels or (familiar and test.outputs != train.outputs):
            raise PredvarError(
                f"{experiment.key}: the test split of {title} does not match the training set: both must hold "
                "8-bit images or neither, and the same number of targets"
            )


def _check_training(experiment: Experiment, name: str, ensemble: Ensemble, train: Contents) -> None:
    data, training, key = ensemble.data, ensemble.training, experiment.key
    assert isinstance(data, Data) and experiment.data
    groups, classes, images = experiment.groups(data), len(train.layout.classes), len(train.layout.shape) == 3
    lack = f"{data.name} holds none" + (" once `data.features` replaces them" if data.features else "")
    if groups and max(map(max, groups)) >= classes:
        raise PredvarError(f"{key}.data.classes: {data.name} has {classes} classes, numbered from 0")
    if isinstance(training, SgdTraining):
        if not classes and training.gives_probabilities:
            raise PredvarError(
                f"{key}: the cross-entropy needs classes, but the targets of {data.name} are numbers, which only "
                "the loss `squared_error` takes"
            )
        if not images and training.sgd.augments:
            raise PredvarError(f"{key}: crop and flip need images, and {lack}: turn them off")
        if training.network.file:
            outputs = 2 if groups else classes or train.outputs
            _check_custom_network(key, training, ensemble.widths[0], outputs, train.layout.shape)
    if training.network.architecture.needs_images and not images:
        raise PredvarError(f"{key}: a {training.network.kind} needs images, and {lack}: set network.kind to mlp")
    place = f"{key}.data" if data.train == experiment.data.train else experiment.place(name)
    _enough(f"{place}.train", data.train, f"{data.name}'s training split", train, groups)
    if ensemble.fresh_data and ensemble.replicates > 1:
        each, there = train.resolve(data.train, groups), train.resolve("all", groups)
        if ensemble.replicates * each > there:
            raise PredvarError(
                f"{key}.fresh_data: {ensemble.replicates} replicates of {each} examples need more than the {there} "
                f"that {data.name} has: set `fresh_data: false`, or lower `replicates`"
            )


def _enough(key: str, amount: int | str, what: str, contents: Contents, groups: Groups | None) -> None:
    there = contents.resolve("all", groups)
    if not 0 < contents.resolve(amount, groups) <= there:
        among = " in those classes" if groups else ""
        raise PredvarError(f"{key}: asks for {amount} examples, but {what} has {there}{among}")


def _check_custom_network(key: str, training: SgdTraining, width: int, classes: int, example: tuple[int, ...]) -> None:
    """`key` is where the experiment stands in the config."""
    network = training.network
    if not Path(network.file or "").expanduser().is_file():
        raise PredvarError(f"{key}.network.factory: there is no file {network.file}, seen from {Path.cwd()}")
    for file in network.files or ():
        if not Path(file).expanduser().is_file():
            raise PredvarError(f"{key}.network.files: there is no file {file}, seen from {Path.cwd()}")
    # No other setting bears on the trial, so a sweep over them needs only one.
    trial = SgdTraining(network=network, sgd=Sgd(precision=training.sgd.precision))
    if fault := _fault(trial.model_dump_json(), *map(str, (width, classes, *example))):
        raise PredvarError(f"{key}.network.factory: {network.factory}: {fault}")


@cache
def _fault(*arguments: str) -> str | None:
    variables = process.with_this_source(os.environ) | {"JAX_PLATFORMS": "cpu"}
    command = [sys.executable, "-P", "-m", "predvar.stages.try_network", *arguments]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        return None
    return done.stderr.strip().rpartition("\n")[2] or f"trying it ended with the exit status {done.returncode}"
