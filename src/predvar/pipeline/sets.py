"""The prepare jobs: one per split of a data set."""

from predvar.data.catalogue import CATALOGUE
from predvar.experiments.experiment import Experiment
from predvar.pipeline.job import Job
from predvar.settings.schema import Config
from predvar.specs.prepare import PrepareSpec


def prepare_jobs(config: Config, experiment: Experiment) -> dict[str, Job]:
    """The jobs for an experiment's `train` and `test`, and for each of its OOD sets. A toy has none."""
    if experiment.data is None:
        return {}
    name = experiment.data.name
    jobs = {split: prepare_job(config, name, split, name) for split in ("train", "test")}
    return jobs | {other: prepare_job(config, other, "test", name) for other in experiment.ood}


def prepare_job(config: Config, name: str, split: str, training_set: str) -> Job:
    """The job that makes a split of `name` ready for an experiment that trains on `training_set`."""
    own = config.datasets.get(name)
    spec = PrepareSpec(name="mnist_5k" if name == "mnist" and config.embedded_mnist else name, split=split)
    if name == "svhn" and split == "test" and config.svhn_pool != "all":
        spec = spec.model_copy(update={"first": config.svhn_pool})
    stem = f"data/{spec.name}.{split}"
    if not own and training_set in CATALOGUE and CATALOGUE[name].shape == CATALOGUE[training_set].shape:
        return _job("prepare", f"{stem}.npz", spec)

    if own:
        path = own.train if split == "train" else own.test or own.train
        spec = spec.model_copy(update={"path": path, "options": own.reading})
    if own and name == training_set and (split == "train" or not own.test):
        spec = spec.model_copy(update={"hold_out": not own.test})
        return _job("prepare_own", f"{stem}.npz", spec)
    like = prepare_job(config, training_set, "train", training_set).key
    spec = spec.model_copy(update={"like": like, "labelled": name == training_set})
    return _job("prepare_own", f"{stem}.like-{training_set}.npz", spec)


def _job(module: str, output: str, spec: PrepareSpec) -> Job:
    inputs = [spec.like] if spec.like else []
    return Job(stage="prepare", module=f"predvar.stages.{module}", outputs=[output], inputs=inputs, spec=spec)
