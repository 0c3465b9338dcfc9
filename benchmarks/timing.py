"""Timing for the workers. It runs in the peer's environment too, so it uses NumPy alone."""

import json
import resource
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np


def peak_gb() -> float:
    """On Linux, `getrusage` would count the parent's memory too."""
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e9


def measure(job: Callable[[], np.ndarray], repeats: int, output: str, setup: float = 0.0) -> None:
    """Save the job's result, and print its median time after one warm-up.

    The one-off cost is `setup` plus what the first call took beyond the median: compilation, mostly.
    """
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        result = np.asarray(job())
        times.append(time.perf_counter() - start)
    np.save(output, result)
    median = statistics.median(times[1:] or times)
    print(json.dumps({"seconds": median, "one_off": setup + max(times[0] - median, 0), "gb": peak_gb()}))
