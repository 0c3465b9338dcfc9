"""What a stage is given beside its settings: its input files, and a place to work."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from predvar.store.folders import RunFolder
from predvar.store.records import Record


class Inputs(dict[str, Path]):
    """The path of each input by its key, and the `raw` files of a prepare job. A stage reads nothing else."""

    def __init__(self, paths: Mapping[str, Path], raw: tuple[Path, ...] = ()) -> None:
        super().__init__(paths)
        self.raw = raw


@dataclass(frozen=True)
class Workspace:
    """Nothing here changes a job's numbers. Figures and the report embed the provenance from `folder` and `record`."""

    label: str
    """What progress messages call the job."""
    folder: RunFolder
    record: Record
    variant: Any
    """The module that the stage calls: a trainer, or an experiment's table or figure."""
    checkpoints: Path
    checkpoint_seconds: float = float("inf")
    shared: Path | None = None
    """Where the job may leave infinite-width kernels, if other replicates have the same data."""
