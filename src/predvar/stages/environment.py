"""The variables that JAX reads. A job's numbers must follow from its record, and not from the caller's shell."""

import os
import warnings
from pathlib import Path

HARMLESS = ("JAX_COMPILATION_CACHE_DIR", "JAX_TRACEBACK_FILTERING", "JAX_LOG_COMPILES")
"""These change only speed and messages."""

DETERMINISTIC = "--xla_gpu_deterministic_ops=true"


def xla_flags() -> str:
    """XLA's flags can be needed, as for the path of CUDA. So they are kept, recorded, and make a result stale."""
    return " ".join(os.environ.get("XLA_FLAGS", "").split())


def prepare(flags: str, gpu: str | None = None) -> None:
    """Call it before JAX is imported, with the flags that the run was planned under and the job's device, if any."""
    for name in [name for name in os.environ if name.startswith(("JAX_", "FLAX_")) and name not in HARMLESS]:
        del os.environ[name]
    if gpu is None:
        os.environ.update(XLA_FLAGS=flags, JAX_PLATFORMS="cpu", CUDA_VISIBLE_DEVICES="")
        return
    os.environ.update(
        # Of two values for one flag the later holds, so the user's own wins.
        XLA_FLAGS=f"{DETERMINISTIC} {flags}".strip(),
        JAX_PLATFORMS="cuda,cpu",
        CUDA_VISIBLE_DEVICES=gpu,
        # The default would round the operands of float32 products to TF32, which has 10 bits.
        JAX_DEFAULT_MATMUL_PRECISION="highest",
    )


def share_compilations(folder: Path, threads: int) -> None:
    """Let jobs on this machine's CPU load what an earlier one compiled. Call it after `prepare`."""
    # XLA may divide a program's loops among the threads as it compiles, and JAX's key leaves their number out.
    cache = Path(os.environ.get("JAX_COMPILATION_CACHE_DIR") or folder) / f"threads-{threads}"
    os.environ.update(JAX_COMPILATION_CACHE_DIR=str(cache), JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS="0")
    # An entry that another job is still writing fails to decompress, and JAX then compiles the program itself.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
