"""Prepare one split of a built-in set."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from predvar.data import formats
from predvar.data.catalogue import CATALOGUE
from predvar.stages import pools
from predvar.stages.task import Task


def examples(settings: Mapping[str, Any], files: Sequence[Path], like: None = None) -> pools.Pool:
    """The split in the order of its file."""
    entry, first = CATALOGUE[settings["name"]], settings.get("first")
    images, labels = formats.read(settings["name"], settings["split"], files)
    return pools.Pool(images[:first], labels[:first], pools.numbered(entry.shape, entry.classes))


def run(task: Task) -> None:
    pools.save(task.outputs[0], examples(task.settings, task.raw).ordered())
