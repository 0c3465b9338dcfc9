"""What a stage is given beside its spec."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from predvar.store.folders import RunFolder
from predvar.store.records import Record


@dataclass(frozen=True)
class Task:
    """A stage writes each of `outputs`, which are temporary names in the order of the job's."""

    key: str
    folder: RunFolder
    inputs: list[str]
    outputs: list[Path]
    raw: tuple[Path, ...]
    variant: Any
    """The module that does the job's own part: a trainer, or an experiment's table or figure."""
    record: Record
    checkpoints: Path
    checkpoint_seconds: float
    shared: Path | None = None
    """Where it may leave a reference kernel, if other replicates have the same data."""
    loaded: dict[str, Any] = field(default_factory=dict)
    """Inputs that the job keeps in memory, by key, because each of its ensembles needs them."""

    def input(self, key: str) -> Path:
        """The path of an input. Nothing else may be read, or the record would be incomplete."""
        if key not in self.inputs:
            raise LookupError(f"{key} is not an input of {self.key}")
        return self.folder.path(key)
