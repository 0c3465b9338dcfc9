"""What this process runs on."""

import os
import platform
import resource
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from predvar.errors import PredvarError

OWN_CGROUPS, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
MEMORY_FILES = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}
"""By a cgroup's controllers, of which version 2 lists none: its folder, and the file that holds its limit."""


def processor() -> str:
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


def machine_bytes() -> int:
    """The memory that this process may use: the machine's, or less if a cgroup or a Slurm allocation says so."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *_cgroup_limits()]
    per_cpu = int(os.environ.get("SLURM_MEM_PER_CPU", 0)) * int(os.environ.get("SLURM_CPUS_ON_NODE", 0))
    # To Slurm, zero means the whole node.
    if allocated := int(os.environ.get("SLURM_MEM_PER_NODE", 0)) or per_cpu:
        limits.append(allocated * 2**20)
    return min(limits)


def _cgroup_limits() -> Iterator[int]:
    """Those of this process's cgroup and of each above it, in both versions of cgroups."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers in MEMORY_FILES:
            mount, name = MEMORY_FILES[controllers]
            for folder in (Path(group), *Path(group).parents):
                # A container sees only the lowest part of the path, and "max" means no limit.
                with suppress(OSError, ValueError):
                    yield int((CGROUPS / mount / folder.relative_to("/") / name).read_text())


def gpus() -> list[str]:
    """The NVIDIA devices that this process may use, as CUDA_VISIBLE_DEVICES names them. None is opened."""
    if not shutil.which("nvidia-smi"):
        return []
    asked = subprocess.run(["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True)
    present = asked.stdout.split() if asked.returncode == 0 else []
    if "CUDA_VISIBLE_DEVICES" not in os.environ or not present:
        return present
    # CUDA stops at the first entry that names no device.
    numbers = list(map(str, range(len(present))))
    named = [name.strip() for name in os.environ["CUDA_VISIBLE_DEVICES"].split(",")]
    return list(takewhile(lambda name: name in numbers or name.startswith(("GPU-", "MIG-")), named))


def require_memory(need: float, what: str, lower: str, limit: float | None = None) -> None:
    """Refuse `what` if it needs more than `limit` bytes, by default the memory that this process may use."""
    limit = limit or machine_bytes()
    if need > limit:
        raise PredvarError(
            f"{what} needs about {need / 1e9:,.1f} GB of memory, but the limit is {limit / 1e9:,.1f} GB: lower {lower}"
        )
