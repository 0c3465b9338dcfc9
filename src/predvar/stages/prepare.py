"""Prepare one split of a built-in set."""

from collections.abc import Sequence
from pathlib import Path

from predvar.data import formats
from predvar.data.catalogue import CATALOGUE
from predvar.settings.data import PrepareSpec
from predvar.stages import pools
from predvar.stages.task import Task


def examples(spec: PrepareSpec, files: Sequence[Path], like: None = None) -> pools.Pool:
    """The split in the order of its file."""
    entry, first = CATALOGUE[spec.name], spec.first
    images, labels, rows = formats.read_with_rows(spec.name, spec.split, files)
    return pools.Pool(images[:first], labels[:first], pools.numbered(entry.shape, entry.classes), rows[:first])


def run(spec: PrepareSpec, task: Task) -> None:
    pools.save(task.outputs[0], examples(spec, task.raw).ordered())
