"""Full precision for a while, leaving JAX's global settings alone."""

from collections.abc import Iterator
from contextlib import contextmanager

import jax


@contextmanager
def full_precision() -> Iterator[None]:
    """Allow float64, and keep a GPU from rounding float32 products. Also serves as a decorator."""
    with jax.enable_x64(True), jax.default_matmul_precision("highest"):
        yield
