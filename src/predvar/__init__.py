"""Split the predictive variance of a deep ensemble into functional noise and kernel noise."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from predvar.api.decompose import decompose, infinite_kernels
    from predvar.api.detection import detection
    from predvar.api.differences import differences
    from predvar.api.isolate import isolate
    from predvar.api.run import open_run
    from predvar.errors import PredvarError
    from predvar.models.networks import CNN, MLP

__all__ = [
    "CNN",
    "MLP",
    "PredvarError",
    "decompose",
    "detection",
    "differences",
    "infinite_kernels",
    "isolate",
    "open_run",
]

# Exports load on first use, so that the audit and the Snakefile never pay for JAX.
_HOMES = {
    "CNN": "models.networks",
    "MLP": "models.networks",
    "PredvarError": "errors",
    "decompose": "api.decompose",
    "detection": "api.detection",
    "differences": "api.differences",
    "infinite_kernels": "api.decompose",
    "isolate": "api.isolate",
    "open_run": "api.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'predvar' has no attribute {name!r}")
    return getattr(import_module(f"predvar.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
