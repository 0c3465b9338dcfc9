"""What a stage is given."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from predvar.folders import RunFolder
from predvar.job import Job


@dataclass(frozen=True)
class Task:
    """A stage writes each of `outputs`, which are temporary names in the order of the job's."""

    job: Job
    folder: RunFolder
    outputs: list[Path]
    raw: tuple[Path, ...]
    record: dict[str, Any]
    checkpoints: Path
    checkpoint_seconds: float

    @property
    def settings(self) -> dict[str, Any]:
        return self.job.settings

    def input(self, key: str) -> Path:
        """The path of an input. Nothing else may be read, or the record would be incomplete."""
        if key not in self.job.inputs:
            raise LookupError(f"{key} is not an input of {self.job.key}")
        return self.folder.path(key)
