"""What one job is given: its memory, and a GPU or none."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from predvar.errors import PredvarError
from predvar.pipeline.job import JobFile
from predvar.store import locks, machine

WITHOUT_GPU = "or set compute.gpu to false, as with --config compute='{gpu: false}'"


def require_gpus() -> list[str]:
    """This machine's GPUs, of which there must be one."""
    if devices := machine.gpus():
        return devices
    raise PredvarError(
        f"a GPU is asked for, but {socket.gethostname()} has none that nvidia-smi lists and CUDA_VISIBLE_DEVICES "
        f"allows: run on a machine or a cluster that has one, {WITHOUT_GPU}"
    )


def require_memory(settings: JobFile, mem_mb: int) -> None:
    """Check the memory of the machine that runs the job, which the planner of a cluster run never sees."""
    need, given = settings.resources.mem_mb * 1e6, machine.machine_bytes()
    if not settings.local:
        given = min(given, mem_mb * 10**6)
    machine.require_memory(need, "this job", "its width or `block`, or give it more with `mem_mb`", given)


@contextmanager
def device(settings: JobFile, gpus: int) -> Iterator[str | None]:
    """The job's own GPU, or None if it is to run on the CPU."""
    if not (gpus and settings.job.uses_jax):
        yield None
    elif settings.local:
        with locks.one_of(require_gpus()) as free:
            yield free
    else:
        # The cluster has chosen, and may give every job's device the same number.
        yield require_gpus()[0]


def require_jax_on_gpu() -> None:
    """Fail if JAX finds no device, where it would go on with the CPU."""
    advice = f"install predvar's `cuda` extra, {WITHOUT_GPU}"
    try:
        backend = import_module("jax").default_backend()
    except RuntimeError as error:
        raise PredvarError(f"JAX cannot open the GPU ({str(error).splitlines()[0]}): {advice}") from error
    if backend != "gpu":
        raise PredvarError(f"JAX cannot open the GPU: {advice}")
