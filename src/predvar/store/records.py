"""The record of one job: JSON with a format version and a checksum of its own."""

import json
import os
import platform
import subprocess
import sys
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

from predvar.errors import PredvarError
from predvar.store import machine
from predvar.store.code import Digest
from predvar.store.folders import WORKFLOW, RunFolder, write_text
from predvar.store.hashing import of_json
from predvar.store.migrate import records as migrate
from predvar.store.raw import RawData

FORMAT = 4


class CorruptRecord(Exception):
    """A record that cannot be parsed, or that fails its checksum."""


@dataclass(frozen=True)
class Git:
    """The commit of predvar's own source, and whether tracked files differ from it. None if unknown."""

    commit: str | None
    dirty: bool | None

    def in_words(self, digits: int = 12) -> str:
        if self.commit is None:
            return "an unknown commit"
        return f"commit {self.commit[:digits]}{' with uncommitted changes' if self.dirty else ''}"


@dataclass(frozen=True)
class Execution:
    """What differs from one build to the next. It stays in the record, and never enters an output."""

    started: str
    seconds: float
    peak_memory_mb: int
    device: str
    processor: str
    platform: str
    threads: int
    matmul_precision: str | None = None
    """That of float32 products on a GPU. None on a CPU, which never rounds them."""
    gpu_xla_flags: str | None = None
    """All the flags in force on a GPU, with the one for determinism."""


@dataclass(frozen=True)
class Reused:
    """The run that a result was taken from, and those of its job's outputs that this run no longer kept."""

    run: str
    absent: list[str]


@dataclass(frozen=True)
class Record:
    """`outputs` and `inputs` map keys to their sha256. The outputs' are None until the job has ended."""

    stage: str
    outputs: dict[str, str | None]
    inputs: dict[str, str | None]
    raw: RawData | None
    settings: dict[str, Any]
    code: Digest
    git: Git
    python: str
    xla_flags: str = ""
    execution: Execution | None = None
    reused: Reused | None = None
    losses: dict[str, dict[str, str]] = field(default_factory=dict)
    """Of a job that trains in steps: a few points of each loss curve. `curves.py` has the form."""
    lacks: list[str] = field(default_factory=list)
    """What the release that wrote it did not keep. `migrate/records.py` has the names."""
    format: int = FORMAT

    @property
    def absent(self) -> list[str]:
        return self.reused.absent if self.reused else []


def execution(started: str, seconds: float, threads: int, uses_jax: bool) -> Execution:
    """How this process ran a job."""
    precision = os.environ.get("JAX_DEFAULT_MATMUL_PRECISION")
    return Execution(
        started=started,
        seconds=round(seconds, 2),
        peak_memory_mb=round(machine.peak_memory() / 1e6),
        device=sys.modules["jax"].devices()[0].device_kind if uses_jax else "cpu",
        processor=machine.processor(),
        platform=f"{platform.system()} {platform.machine()}",
        threads=threads,
        matmul_precision=precision,
        gpu_xla_flags=os.environ["XLA_FLAGS"] if precision else None,
    )


def git_state() -> Git:
    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "-C", str(WORKFLOW), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    try:
        if (WORKFLOW / ".git").exists():
            return Git(git("rev-parse", "HEAD"), dirty=bool(git("status", "--porcelain", "-uno")))
        origin = json.loads(metadata.distribution("predvar").read_text("direct_url.json") or "{}")
        return Git(origin["vcs_info"]["commit_id"], dirty=False)
    except (OSError, KeyError, subprocess.CalledProcessError, metadata.PackageNotFoundError):
        return Git(None, None)


def write(path: Path, record: Record) -> None:
    fields = asdict(record)
    write_text(path, json.dumps(fields | {"checksum": of_json(fields)}, indent=1) + "\n")


def read(path: Path) -> Record | None:
    """None if there is no record."""
    try:
        fields = json.loads(path.read_bytes())
        intact = fields.pop("checksum") == of_json(fields)
    except FileNotFoundError:
        return None
    except (IsADirectoryError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise CorruptRecord(f"{path}: the record is corrupt") from error
    if not intact:
        raise CorruptRecord(f"{path}: the record fails its checksum")
    if (version := fields["format"]) > FORMAT:
        raise PredvarError(f"{path}: written by a newer predvar (record format {version}), so upgrade")
    if version < FORMAT:
        fields = migrate.record(fields)
    parts = {"raw": RawData, "code": Digest, "git": Git, "execution": Execution, "reused": Reused}
    return Record(**fields | {name: part(**fields[name]) for name, part in parts.items() if fields.get(name)})


class RunRecords:
    """All records of a run, by each of their outputs. `corrupt` has the keys of those that cannot be read."""

    def __init__(self, folder: RunFolder) -> None:
        self.by_output: dict[str, Record] = {}
        self.corrupt: set[str] = set()
        for path in sorted(folder.records.rglob("[!.]*.json")):
            key = path.relative_to(folder.records).as_posix().removesuffix(".json")
            try:
                record = read(path)
            except CorruptRecord:
                self.corrupt.add(key)
                continue
            if record and key in record.outputs:
                self.by_output |= dict.fromkeys(record.outputs, record)

    @property
    def inputs(self) -> set[str]:
        """Every file that a record says was read, and so once existed."""
        return {key for record in self.by_output.values() for key in record.inputs}
