"""Prepare one split of a built-in set."""

from collections.abc import Sequence
from pathlib import Path

from predvar.data import formats
from predvar.data.catalogue import CATALOGUE
from predvar.settings.data import PrepareSpec
from predvar.stages.files import Inputs, Workspace
from predvar.store import prepared


def examples(spec: PrepareSpec, files: Sequence[Path], like: None = None) -> prepared.PreparedSet:
    """The split in the order of its file."""
    entry, first = CATALOGUE[spec.name], spec.first
    images, labels, rows = formats.read_with_rows(spec.name, spec.split, files)
    return prepared.PreparedSet(
        images[:first], labels[:first], prepared.numbered(entry.shape, entry.classes), rows[:first]
    )


def run(spec: PrepareSpec, inputs: Inputs, outputs: Sequence[Path], workspace: Workspace) -> None:
    prepared.save(outputs[0], examples(spec, inputs.raw).ordered())
