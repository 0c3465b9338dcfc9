"""Whether the data can meet what an experiment asks of it. Faults show before any job starts."""

from predvar.errors import PredvarError
from predvar.experiments.experiment import Experiment
from predvar.experiments.sections import Data, Ensemble
from predvar.models.sizes import needs_images
from predvar.pipeline import own_network
from predvar.pipeline.inventory import Contents, Inventory
from predvar.pipeline.sets import prepare_jobs
from predvar.specs.data import Groups
from predvar.specs.training import SgdTraining


def check(experiment: Experiment, inventory: Inventory) -> None:
    """Refuse what the data cannot give."""
    if (data := experiment.data) is None:
        return
    jobs = prepare_jobs(inventory.config, experiment)
    train = inventory.contents(jobs.pop("train").key)
    for name, ensemble in experiment.ensembles.items():
        _check_training(experiment, name, ensemble, train)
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
    if groups and max(map(max, groups)) >= classes:
        raise PredvarError(f"{key}.data.classes: {data.name} has {classes} classes, numbered from 0")
    if isinstance(training, SgdTraining):
        if not classes:
            raise PredvarError(f"{key}: SGD trains classifiers, but the targets of {data.name} are not classes")
        if not images and (training.sgd.crop or training.sgd.flip):
            raise PredvarError(f"{key}.sgd: crop and flip need images, and {data.name} holds none")
        if training.network.file:
            own_network.check(key, training, ensemble.widths[0], 2 if groups else classes, train.layout.shape)
    if needs_images(training.network) and not images:
        raise PredvarError(f"{key}: a {training.network.kind} needs images, so set network.kind to mlp")
    place = f"{key}.data" if data.train == experiment.data.train else experiment.place(name)
    _enough(f"{place}.train", data.train, f"{data.name}'s training split", train, groups)
    if ensemble.fresh_data and ensemble.replicates > 1:
        needed = ensemble.replicates * train.resolve(data.train, groups)
        _enough(f"{key}.fresh_data", needed, f"{data.name}'s training split", train, groups)


def _enough(key: str, amount: int | str, what: str, contents: Contents, groups: Groups | None) -> None:
    there = contents.resolve("all", groups)
    if not 0 < contents.resolve(amount, groups) <= there:
        among = " in those classes" if groups else ""
        raise PredvarError(f"{key}: asks for {amount} examples, but {what} has {there}{among}")
