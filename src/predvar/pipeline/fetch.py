"""The job that downloads while others run.

It succeeds even if no download does. Its output says why each failed, and the schedule then leaves those sets out.
"""

import json
from multiprocessing.pool import ThreadPool

from predvar.data import sources
from predvar.store.folders import SCRATCH, write_text

KEY = "downloads"
OUTCOME = SCRATCH / "downloads.json"


def run(wanted: list[tuple[str, str]]) -> None:
    """Fetch each set and split. Sets come side by side, so that a slow host holds up no other."""

    def obtain(name: str) -> list[tuple[str, str, str]]:
        """The splits come in turn, since they may share a file."""
        found = {split: sources.obtain(name, split) for other, split in wanted if other == name}
        return [(name, split, reason) for split, reason in found.items() if isinstance(reason, str)]

    names = sorted({name for name, _ in wanted})
    with ThreadPool(len(names) or 1) as pool:
        write_text(OUTCOME, json.dumps([failure for of_set in pool.map(obtain, names) for failure in of_set]))


def failures() -> dict[tuple[str, str], str]:
    """Why each download failed, by set and split."""
    return {(name, split): reason for name, split, reason in json.loads(OUTCOME.read_bytes())}
