"""The record of one job: JSON with a format version and a checksum of its own."""

import json
import platform
import resource
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from predvar.errors import PredvarError
from predvar.folders import WORKFLOW, write_text
from predvar.job import Job
from predvar.provenance import code
from predvar.provenance.hashing import of_json

FORMAT = 1
Record = dict[str, Any]


class CorruptRecord(Exception):
    """A record that cannot be parsed, or that fails its checksum."""


def begin(job: Job, inputs: dict[str, str | None], raw: dict[str, Any] | None) -> Record:
    """All that is known before a job runs. It is the same for every build of the same thing."""
    return {
        "format": FORMAT,
        "stage": job.stage,
        "outputs": dict.fromkeys(job.outputs),
        "inputs": inputs,
        "raw": raw,
        "settings": job.settings,
        "code": code.fingerprint(job.code),
        "git": git_state(),
        "python": platform.python_version(),
    }


def execution(started: str, seconds: float, threads: int) -> dict[str, Any]:
    """What differs from one build to the next. It stays in the record, and never enters an output."""
    device = sys.modules["jax"].devices()[0].device_kind if "jax" in sys.modules else "cpu"
    return {
        "started": started,
        "seconds": round(seconds, 2),
        "peak_memory_mb": round(peak_memory() / 1e6),
        "device": device,
        "processor": _processor(),
        "platform": f"{platform.system()} {platform.machine()}",
        "threads": threads,
    }


def _processor() -> str:
    """Its name and, since virtual machines share names, its model numbers."""
    if sys.platform != "linux":
        return platform.processor()
    first = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    fields = {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in first.splitlines())}
    numbers = [f"{name} {fields[name]}" for name in ("cpu family", "model", "CPU part") if name in fields]
    return ", ".join([fields.get("model name", platform.machine()), *numbers])


def peak_memory() -> int:
    """This process's largest resident size, in bytes. On Linux, `getrusage` would count its parent's too."""
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def git_state() -> dict[str, Any]:
    """The commit of predvar's own source, and whether tracked files differ from it."""

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "-C", str(WORKFLOW), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    try:
        if (WORKFLOW / ".git").exists():
            return {"commit": git("rev-parse", "HEAD"), "dirty": bool(git("status", "--porcelain", "-uno"))}
        origin = json.loads(metadata.distribution("predvar").read_text("direct_url.json") or "{}")
        return {"commit": origin["vcs_info"]["commit_id"], "dirty": False}
    except (OSError, KeyError, subprocess.CalledProcessError, metadata.PackageNotFoundError):
        return {"commit": None, "dirty": None}


def write(path: Path, record: Record) -> None:
    write_text(path, json.dumps(record | {"checksum": of_json(record)}, indent=1) + "\n")


def read(path: Path) -> Record | None:
    """None if there is no record."""
    try:
        record = json.loads(path.read_bytes())
        intact = record.pop("checksum") == of_json(record)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise CorruptRecord(f"{path}: the record is corrupt") from error
    if not intact:
        raise CorruptRecord(f"{path}: the record fails its checksum")
    if record["format"] > FORMAT:
        raise PredvarError(f"{path}: written by a newer predvar (record format {record['format']}), so upgrade")
    return record
