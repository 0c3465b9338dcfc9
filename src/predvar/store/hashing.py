"""sha256 of files and of JSON."""

import hashlib
import json
from pathlib import Path
from typing import Any

from predvar.errors import PredvarError
from predvar.store.folders import write_text


def of_json(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


class Hashes:
    """Hashes each file once. With a `cache` file, also once across runs.

    An entry holds only while the inode and its change time stay, which no program can set back.
    """

    def __init__(self, cache: Path | None = None) -> None:
        self.cache = cache
        try:
            self.known = dict(json.loads(cache.read_text())) if cache else {}
        except (OSError, ValueError, TypeError):
            self.known = {}

    def __call__(self, path: Path) -> str | None:
        """None if there is no such file."""
        if not path.is_file():
            return None
        status = path.stat()
        stamp = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        if self.known.get(str(path), [None])[0] != stamp:
            try:
                with path.open("rb") as file:
                    self.known[str(path)] = [stamp, hashlib.file_digest(file, "sha256").hexdigest()]
            except OSError as error:
                raise PredvarError(f"{path}: cannot be read: {error.strerror}") from error
        return self.known[str(path)][1]

    def save(self) -> None:
        if self.cache:
            write_text(self.cache, json.dumps(self.known))
