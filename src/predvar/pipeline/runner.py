"""Runs one job, and writes its record: `python -m predvar.pipeline.runner KEY THREADS GPUS MEM_MB`."""

import ctypes
import gc
import os
import platform
import shutil
import signal
import sys
import threading
import time
from contextlib import ExitStack
from dataclasses import asdict, replace
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from types import ModuleType

import psutil

from predvar.errors import PredvarError
from predvar.pipeline import devices
from predvar.pipeline.job import COMPILED, SHARED, Handover, Job
from predvar.settings.gd import GdTraining
from predvar.settings.members import TrainSpec
from predvar.stages import environment
from predvar.stages.task import Task
from predvar.store import code, lineage, locks, raw, records
from predvar.store.folders import RunFolder, replacing
from predvar.store.hashing import Hashes, of_json


def limit_threads(threads: int) -> None:
    """For XLA and BLAS alike. Call it before either is imported."""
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


def _import(module: str) -> ModuleType:
    """Without garbage collection, which takes a third of the time that JAX needs to load."""
    gc.disable()
    try:
        return import_module(module)
    finally:
        gc.freeze()
        gc.enable()


def run(job: Job, plan: Handover, threads: int, root: Path = Path()) -> None:
    """Outputs appear whole or not at all, and the record comes last."""
    started, clock = datetime.now(UTC).isoformat(timespec="seconds"), time.perf_counter()
    folder, hashes, raw_files, raw_data = RunFolder(plan.run, root), Hashes(), tuple[Path, ...](), None
    if spec := job.raw_data:
        if (source := raw.locate(spec)) is None:
            raise PredvarError(f"the raw data of {spec.name} is not on this machine")
        raw_files, raw_data = source.files, raw.describe(spec, source, hashes)
    record = records.Record(
        stage=job.stage,
        outputs=dict.fromkeys(job.outputs),
        inputs={key: hashes(folder.path(key)) for key in job.inputs},
        raw=raw_data,
        settings=job.spec.plain(),
        code=code.digest(job.code),
        git=records.git_state(),
        python=platform.python_version(),
        xla_flags=plan.xla_flags if job.uses_jax else "",
    )
    # A checkpoint is resumed only by a job with the same settings, inputs, code and flags.
    checkpoints = folder.results / "checkpoints" / of_json(job.key)[:16]
    own = checkpoints / of_json([record.settings, record.inputs, asdict(record.code), record.xla_flags])[:16]
    shared = SHARED if job.shares_data else None
    if job.stage == "decompose":
        # A reused result is of no use if a file that it came from has been made again with other bytes.
        lineage.ancestry(folder, record)
    stage, variant = _import(job.module), _import(job.variant) if job.variant else None
    with ExitStack() as stack:
        outputs = [stack.enter_context(replacing(folder.path(key))) for key in job.outputs]
        task = Task(
            job.key, folder, job.inputs, outputs, raw_files, variant, record, own, plan.checkpoint_seconds, shared
        )
        stage.run(job.spec, task)
        made = {key: hashes(path) for key, path in zip(job.outputs, outputs, strict=True)}
    execution = records.execution(started, time.perf_counter() - clock, threads)
    records.write(folder.record(job.key), replace(record, outputs=made, execution=execution))
    shutil.rmtree(checkpoints, ignore_errors=True)


def _run_with(job: Job, plan: Handover, threads: int, gpus: int, mem_mb: int) -> None:
    """The resources are those that Snakemake asked for, which `--set-resources` may have changed."""
    limit_threads(threads)
    devices.require_memory(plan, job, mem_mb)
    with locks.of_job(plan.run, job.key), devices.device(plan, job, gpus) as gpu:
        environment.prepare(plan.xla_flags, gpu)
        if gpu is not None:
            devices.require_jax_on_gpu()
        elif plan.local:
            environment.share_compilations(COMPILED, threads)
        run(job, plan, threads)


def main(key: str, threads: int, gpus: int, mem_mb: int) -> int:
    plan = Handover.read()
    job = plan.jobs[key]
    # Each step of a full-batch descent takes and frees the same large block.
    keep_freed_memory(large=isinstance(job.spec, TrainSpec) and isinstance(job.spec.training, GdTraining))
    die_with(plan.scheduler)
    try:
        _run_with(job, plan, threads, gpus, mem_mb)
    except (PredvarError, OSError, MemoryError) as error:
        print(f"predvar: {key}: {str(error) or 'out of memory'}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], *map(int, sys.argv[2:])))
