"""The prepare jobs: one per split of a data set."""

from collections.abc import Mapping
from typing import Any

from predvar.config import Config
from predvar.data import sources
from predvar.data.catalogue import CATALOGUE
from predvar.job import Job


def prepare_job(config: Config, name: str, split: str, training_set: str) -> Job:
    """The job that makes a split of `name` ready for an experiment that trains on `training_set`."""
    own = config.datasets.get(name)
    settings: dict[str, Any] = {
        "name": "mnist_5k" if name == "mnist" and config.embedded_mnist else name,
        "split": split,
    }
    if name == "svhn" and split == "test" and config.svhn_pool != "all":
        settings["first"] = config.svhn_pool
    key = f"data/{settings['name']}.{split}"
    if not own and training_set in CATALOGUE and CATALOGUE[name].shape == CATALOGUE[training_set].shape:
        return Job("prepare", ["predvar.stages.prepare"], [f"{key}.npz"], [], settings)

    if own:
        settings["path"] = own.train if split == "train" else own.test or own.train
    if own and name == training_set and (split == "train" or not own.test):
        settings |= {"hold_out": not own.test, "options": own.model_dump(include={"target", "task", "ignore", "size"})}
        return Job("prepare", ["predvar.stages.prepare_own"], [f"{key}.npz"], [], settings)
    like = prepare_job(config, training_set, "train", training_set).key
    settings |= {"like": like, "labelled": name == training_set}
    return Job("prepare", ["predvar.stages.prepare_own"], [f"{key}.like-{training_set}.npz"], [like], settings)


def how_to_supply(settings: Mapping[str, Any]) -> str:
    """What to do about a prepare job's missing raw data."""
    if "path" in settings:
        return f"put the data at {settings['path']}, or correct datasets.{settings['name']} in the config"
    return sources.how_to_supply(settings["name"], settings["split"])
