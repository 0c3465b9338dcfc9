"""Locks that the kernel releases when their holder dies, so that no crash needs a manual unlock."""

import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from filelock import BaseFileLock, FileLock, Timeout

from predvar.errors import PredvarError
from predvar.store.folders import SCRATCH
from predvar.store.hashing import of_json


def hold_directory() -> BaseFileLock:
    """Lock the working directory for one call of the workflow, until the lock is released."""
    lock = FileLock(SCRATCH / "lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise PredvarError("another run is under way in this folder; wait for it, or stop it") from None
    return lock


def of_job(run: str, key: str) -> BaseFileLock:
    """A cluster's job can outlive the call that submitted it. Its successor waits for this lock."""
    return FileLock(SCRATCH / "jobs" / of_json([run, key])[:16])


@contextmanager
def one_of(devices: Sequence[str]) -> Iterator[str]:
    """A device that no other job of this folder holds. Waits until there is one."""
    while True:
        for device in devices:
            lock = FileLock(SCRATCH / "devices" / of_json([socket.gethostname(), device])[:16])
            try:
                held = lock.acquire(blocking=False)
            except Timeout:
                continue
            with held:
                yield device
            return
        time.sleep(0.5)
