"""The process that runs one job: its threads, its allocator, its imports and its end."""

import ctypes
import gc
import os
import platform
import signal
import threading
import time
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType

import psutil

from predvar.store.folders import PACKAGE


def with_this_source(variables: Mapping[str, str]) -> dict[str, str]:
    """The environment for another Python process. In a checkout, that uses this source, whatever is installed."""
    if PACKAGE.parent.name != "src":
        return dict(variables)
    return {
        **variables,
        "PYTHONPATH": os.pathsep.join(filter(None, [str(PACKAGE.parent), variables.get("PYTHONPATH")])),
    }


def limit_threads(threads: int) -> None:
    """Limit the threads of XLA and BLAS. Call this before either is imported."""
    for name in ("PJRT_NPROC", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[name] = str(threads)
    # A display or another program may be using the same GPU, so no job claims most of its memory at once.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def keep_freed_memory(large: bool = False) -> None:
    """Have glibc reuse freed blocks. Mapping them afresh can cost more than the arithmetic that fills them.

    `large` raises the limit from 32 to 256 MiB, for more memory. Call this before any thread starts: a thread's own
    arena maps every large block, and later threads may be given that arena.
    """
    if platform.libc_ver()[0] != "glibc":
        return
    mallopt, trim_threshold, mmap_threshold, arenas = ctypes.CDLL(None).mallopt, -1, -3, -8
    mallopt(arenas, 1)
    mallopt(mmap_threshold, 2**25)
    mallopt(trim_threshold, 2**28)
    # An older glibc refuses a threshold above 32 MiB.
    if large and mallopt(mmap_threshold, 2**28):
        mallopt(trim_threshold, 2**29)


def die_with(scheduler: int) -> None:
    """End this process if the Snakemake that started it is killed. A cluster's jobs have no such parent."""

    def attached() -> bool:
        return any(parent.pid == scheduler for parent in psutil.Process().parents())

    def watch() -> None:
        while attached():
            time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGKILL)

    if attached():
        threading.Thread(target=watch, daemon=True).start()


def import_quickly(module: str) -> ModuleType:
    """Import without garbage collection, which takes a third of the time that JAX needs to load."""
    gc.disable()
    try:
        return import_module(module)
    finally:
        gc.freeze()
        gc.enable()
