"""Finds the files of a data set. Cheap to import, because the workflow asks while it plans."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from predvar.data import libraries
from predvar.data.catalogue import DataSet, lookup, picture_number
from predvar.errors import PredvarError

OFFLINE = "not found, and PREDVAR_OFFLINE forbids downloads"


@dataclass(frozen=True)
class Source:
    """The files of one split. `origin` is "embedded", "PREDVAR_DATA", "cache", "./data" or "Keras"."""

    origin: str
    files: tuple[Path, ...]


def anchor_folders() -> None:
    """Make the variables that name folders absolute, so that they still hold after a change of directory."""
    for name in ("PREDVAR_DATA", "PREDVAR_CACHE", "KERAS_HOME"):
        if value := os.environ.get(name):
            os.environ[name] = str(Path(value).expanduser().absolute())


def data_folder() -> Path | None:
    """The folder named by PREDVAR_DATA, if any."""
    value = os.environ.get("PREDVAR_DATA")
    if not value:
        return None
    folder = Path(value).expanduser().absolute()
    if not folder.is_dir():
        raise PredvarError(f"PREDVAR_DATA is set to {value}, which is not a folder")
    return folder


def cache_folder() -> Path:
    """Where downloads are kept: PREDVAR_CACHE, or `predvar` in the user's cache folder."""
    if value := os.environ.get("PREDVAR_CACHE"):
        return Path(value).expanduser().absolute()
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Caches" / "predvar"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "predvar"


def offline() -> bool:
    """Whether PREDVAR_OFFLINE forbids downloads."""
    return os.environ.get("PREDVAR_OFFLINE", "") not in ("", "0")


def locate(name: str, split: str) -> Source | None:
    """Look in the packages, PREDVAR_DATA, the cache and other libraries' folders, opening no connection."""
    entry = lookup(name, split)
    try:
        root = data_folder()
        if entry.embedded:
            return Source("embedded", _package_files(entry, split))
        if root is not None and (files := _supplied_files(entry, split, root / name)):
            return Source("PREDVAR_DATA", files)
        # A cache that holds half of a split is a download to finish, not an error.
        for remotes in entry.editions(split):
            files = tuple(cache_folder() / name / remote.name for remote in remotes)
            if all(file.is_file() for file in files):
                return Source("cache", files)
        # These come last, so that a download by another library never makes a finished run stale.
        if root is not None and (files := _library_files(name, entry, split, root)):
            return Source("PREDVAR_DATA", files)
        for origin, folder in libraries.roots().items():
            with suppress(PermissionError):
                if files := _library_files(name, entry, split, folder):
                    return Source(origin, files)
        return None
    except OSError as error:
        raise PredvarError(f"{error.filename}: cannot look for {name}: {error.strerror}") from error


def obtain(name: str, split: str) -> Source | str:
    """Locate a split or else download it; a string says why neither worked."""
    if source := locate(name, split):
        return source
    if offline():
        return OFFLINE

    from predvar.data.download import DownloadError, fetch

    entry, reasons = lookup(name, split), []
    for remotes in entry.editions(split):
        try:
            return Source("cache", fetch(entry.title, remotes, cache_folder() / name))
        except DownloadError as error:
            reasons.append(str(error))
    return "; ".join(reasons)


def how_to_supply(name: str, split: str) -> str:
    """One line on which files to put where, and their address."""
    entry = lookup(name, split)
    if entry.embedded:
        return f"reinstall predvar's dependencies: {name} comes with the {entry.package} package"
    remotes = entry.remotes[split]
    names = " and ".join(remote.name for remote in remotes)
    addresses = " and ".join(remote.urls[0] for remote in remotes)
    return f"put {names} (or {split}.npz) in $PREDVAR_DATA/{name}/, from {addresses}"


def _package_files(entry: DataSet, split: str) -> tuple[Path, ...]:
    spec = find_spec(entry.package)
    if spec is None or spec.origin is None:
        raise PredvarError(f"{entry.title} comes with the {entry.package} package, which is not installed")
    files = tuple(Path(spec.origin).parent / member for member in entry.members[split])
    for file in files:
        if not file.is_file():
            raise PredvarError(f"{file}: missing; reinstall the {entry.package} package")
    return files


def _supplied_files(entry: DataSet, split: str, folder: Path) -> tuple[Path, ...]:
    """The first complete layout in a user's folder; nothing if the split is absent."""
    if folder.is_file():
        raise PredvarError(f"{folder}: should be a folder that holds the files of {entry.title}")
    incomplete = ""
    for place, names in _layouts(entry, split, folder):
        found = {name: _find(place, name) for name in names}
        files = tuple(file for file in found.values() if file)
        missing = [name for name, file in found.items() if not file]
        if not missing:
            return files
        if files and not incomplete:
            incomplete = f"{place}: holds {files[0].name} but not {', '.join(missing)}"
    if incomplete:
        raise PredvarError(incomplete)
    if entry.format == "pictures":
        for place in (*(folder / inner for inner in entry.folders), folder):
            if pictures := sorted(file for file in place.glob("*") if picture_number(file.name) is not None):
                return tuple(pictures)
    return ()


def _library_files(name: str, entry: DataSet, split: str, root: Path) -> tuple[Path, ...]:
    """The first complete layout. Half of one is that library's business, and no error."""
    for place, names in libraries.layouts(name, entry, split, root):
        files = tuple(place / name for name in names)
        if all(libraries.is_whole(file, entry) for file in files):
            return files
    return ()


def _layouts(entry: DataSet, split: str, folder: Path) -> Iterator[tuple[Path, Sequence[str]]]:
    """Each folder and list of files that would make up the split, in order of preference."""
    yield folder, tuple(remote.name for remote in entry.remotes[split])
    if split in entry.members:
        for inner in ("", *entry.folders):
            yield folder / inner, entry.members[split]
    yield folder, (f"{split}.npz",)
    if entry.pickles:
        yield folder, (entry.pickles.archive.name,)
        for inner in ("", entry.pickles.folder):
            yield folder / inner, tuple(entry.pickles.batches[split])


def _find(folder: Path, name: str) -> Path | None:
    """A file, gzipped or not, also under the dotted name that some unpackers give IDX files."""
    plain = name.removesuffix(".gz")
    for spelling in (f"{plain}.gz", plain, plain.replace("-idx", ".idx")):
        file = folder / spelling
        if file.is_file():
            return file
        if file.is_symlink() and not file.exists():
            raise PredvarError(f"{file}: a link to a file that does not exist")
    return None
