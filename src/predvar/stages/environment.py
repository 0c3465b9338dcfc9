"""The variables that JAX reads. A job's numbers must follow from its record, and not from the caller's shell."""

import os

HARMLESS = ("JAX_PLATFORMS", "JAX_COMPILATION_CACHE_DIR", "JAX_TRACEBACK_FILTERING", "JAX_LOG_COMPILES")
"""These choose the device, which is recorded, or change only speed and messages."""


def xla_flags() -> str:
    """XLA's flags can be needed, as for the path of CUDA. So they are kept, recorded, and make a result stale."""
    return " ".join(os.environ.get("XLA_FLAGS", "").split())


def prepare(flags: str) -> None:
    """Call it before JAX is imported, with the flags that the run was planned under."""
    for name in [name for name in os.environ if name.startswith(("JAX_", "FLAX_")) and name not in HARMLESS]:
        del os.environ[name]
    os.environ["XLA_FLAGS"] = flags
