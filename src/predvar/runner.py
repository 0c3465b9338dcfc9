"""Runs one job of the plan, and writes its record: `python -m predvar.runner KEY THREADS`."""

import ctypes
import gc
import json
import os
import platform
import shutil
import signal
import sys
import threading
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from importlib import import_module
from types import ModuleType

import psutil

from predvar.errors import PredvarError
from predvar.folders import PLAN, SCRATCH, RunFolder, replacing
from predvar.job import Job
from predvar.locks import hold
from predvar.provenance import raw, records
from predvar.provenance.hashing import Hashes, of_json


def limit_threads(threads: int) -> None:
    """For XLA and BLAS alike. Call it before either is imported."""
    for name in ("PJRT_NPROC", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[name] = str(threads)
    # Jobs may share a GPU, so none claims all of its memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def keep_freed_memory() -> None:
    """Have glibc reuse freed blocks. Mapping each member's arrays afresh can cost more than its arithmetic."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, arenas = -1, -3, -8
        for option, value in ((trim_threshold, 2**28), (mmap_threshold, 2**25), (arenas, 1)):
            ctypes.CDLL(None).mallopt(option, value)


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


def _import(module: str) -> ModuleType:
    """Without garbage collection, which takes a third of the time that JAX needs to load."""
    gc.disable()
    try:
        return import_module(module)
    finally:
        gc.freeze()
        gc.enable()


def run(job: Job, folder: RunFolder, threads: int, checkpoint_seconds: float) -> None:
    """Outputs appear whole or not at all, and the record comes last."""
    from predvar.stages.task import Task

    started, clock, hashes = datetime.now(UTC).isoformat(timespec="seconds"), time.perf_counter(), Hashes()
    source = raw.locate(job.settings) if job.stage == "prepare" else None
    if job.stage == "prepare" and source is None:
        raise PredvarError(f"the raw data of {job.settings['name']} is not on this machine")
    inputs = {key: hashes(folder.path(key)) for key in job.inputs}
    record = records.begin(job, inputs, raw.describe(job.settings, source, hashes) if source else None)
    # A checkpoint is resumed only by a job with the same settings, inputs and code.
    checkpoints = folder.results / "checkpoints" / of_json(job.key)[:16]
    identity = of_json([job.settings, inputs, record["code"]])[:16]
    stage = _import(job.code[0])
    with ExitStack() as stack:
        outputs = [stack.enter_context(replacing(folder.path(key))) for key in job.outputs]
        files = source.files if source else ()
        stage.run(Task(job, folder, outputs, files, record, checkpoints / identity, checkpoint_seconds))
        record["outputs"] = {key: hashes(path) for key, path in zip(job.outputs, outputs, strict=True)}
    record["execution"] = records.execution(started, time.perf_counter() - clock, threads)
    records.write(folder.record(job.key), record)
    shutil.rmtree(checkpoints, ignore_errors=True)


def main(key: str, threads: int) -> int:
    limit_threads(threads)
    keep_freed_memory()
    plan = json.loads(PLAN.read_text())
    die_with(plan["scheduler"])
    try:
        # A cluster's job can outlive its run; its successor waits for it here.
        with hold(SCRATCH / "jobs" / of_json([plan["run"], key])[:16]):
            run(Job(**plan["jobs"][key]), RunFolder(plan["run"]), threads, plan["checkpoint_seconds"])
    except (PredvarError, OSError, MemoryError) as error:
        print(f"predvar: {key}: {str(error) or 'out of memory'}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], int(sys.argv[2])))
