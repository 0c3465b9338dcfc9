"""What this process runs on."""

import os
import platform
import resource
import sys
from pathlib import Path

from predvar.errors import PredvarError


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
    """The memory of this machine, or of its container if that has less."""
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    try:
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    except (OSError, ValueError):
        return total


def require_memory(need: float, what: str, lower: str, limit: float | None = None) -> None:
    """Refuse `what` if it needs more than `limit` bytes, by default this machine's memory."""
    limit = limit or machine_bytes()
    if need > limit:
        raise PredvarError(
            f"{what} needs about {need / 1e9:,.1f} GB of memory, but the limit is {limit / 1e9:,.1f} GB: lower {lower}"
        )
