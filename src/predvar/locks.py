"""Locks that the kernel releases when their holder dies, so that no crash needs a manual unlock."""

import fcntl
from pathlib import Path
from typing import IO

from predvar.errors import PredvarError


def hold(path: Path, refusal: str | None = None) -> IO[str]:
    """Lock `path` for as long as the returned file lives. If it is held, raise `refusal` or else wait."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("a")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | (fcntl.LOCK_NB if refusal else 0))
    except BlockingIOError:
        file.close()
        raise PredvarError(refusal) from None
    return file
