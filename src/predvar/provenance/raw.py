"""The raw files behind a prepare job, and their checksums."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from predvar.data import sources
from predvar.data.catalogue import CATALOGUE
from predvar.provenance.hashing import Hashes, of_json
from predvar.wording import printable

LISTED_FILES = 8


def locate(settings: Mapping[str, Any]) -> sources.Source | None:
    """Where the data is on this machine, if it is here."""
    if "path" not in settings:
        return sources.locate(settings["name"], settings["split"])
    from predvar.data.own.load import files_of  # NumPy and Pillow are slow to import

    path = Path(settings["path"]).expanduser()
    return sources.Source("own file", tuple(files_of(path))) if path.exists() else None


def describe(settings: Mapping[str, Any], source: sources.Source, hashes: Hashes) -> dict[str, Any]:
    """What a record says of raw data. `sha256` covers every file and its name, but not where they lie."""
    own = Path(settings.get("path", "")).expanduser()
    in_folder = "path" in settings and own.is_dir()
    files = {printable(f.relative_to(own).as_posix() if in_folder else f.name): hashes(f) for f in source.files}
    if "path" in settings:
        published = [settings["path"]]
    else:
        entry = CATALOGUE[settings["name"]]
        published = [f"the {entry.package} package"] if entry.embedded else []
        published += [remote.urls[0] for remote in entry.remotes.get(settings["split"], ())]
    return {
        "set": settings["name"],
        "origin": source.origin,
        "published": published,
        "sha256": of_json(files),
        "count": len(files),
        "files": files if len(files) <= LISTED_FILES else {},
    }
