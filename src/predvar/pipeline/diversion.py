"""Sends what Snakemake and its jobs print to a log, while predvar's own messages still reach the user."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import TextIO


@contextmanager
def output_to(log: Path) -> Iterator[TextIO]:
    """The descriptors 1 and 2 lead to the log. `sys.stderr` becomes a new stream, which leads where 2 did."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with (
        log.open("ab") as file,
        os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace") as terminal,
        _leading_to(file.fileno(), 1, sys.stdout),
        _leading_to(file.fileno(), 2, sys.stderr),
        redirect_stderr(terminal),
    ):
        yield terminal


@contextmanager
def _leading_to(target: int, descriptor: int, stream: TextIO) -> Iterator[None]:
    before = os.dup(descriptor)
    stream.flush()
    os.dup2(target, descriptor)
    try:
        yield
    finally:
        stream.flush()
        os.dup2(before, descriptor)
        os.close(before)
