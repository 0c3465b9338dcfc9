"""The raw files behind a prepare job, and their checksums."""

from dataclasses import dataclass
from pathlib import Path

from predvar.choices.pretrained import PRETRAINED
from predvar.data import pretrained, sources
from predvar.data.catalogue import CATALOGUE
from predvar.data.filenames import printable
from predvar.settings.data import WEIGHTS, PrepareSpec
from predvar.store.hashing import Hashes, of_json

LISTED_FILES = 8


@dataclass(frozen=True)
class RawData:
    """What a record says of raw data. `sha256` covers every file and its name, but not where they lie."""

    set: str
    origin: str
    published: list[str]
    sha256: str
    count: int
    files: dict[str, str | None]
    """Each file's own sha256, unless there are too many to list."""


def locate(spec: PrepareSpec) -> sources.Source | None:
    """Where the data is on this machine, if it is here."""
    if spec.split == WEIGHTS:
        return pretrained.locate(spec.name)
    if spec.path is None:
        return sources.locate(spec.name, spec.split)
    from predvar.data.own.load import files_of  # NumPy and Pillow are slow to import

    path = Path(spec.path).expanduser()
    return sources.Source("own file", tuple(files_of(path))) if path.exists() else None


def obtain(spec: PrepareSpec) -> sources.Source | str:
    """Locate or else download a built-in set, or a network's weights. A string says why neither worked."""
    return pretrained.obtain(spec.name) if spec.split == WEIGHTS else sources.obtain(spec.name, spec.split)


def title(spec: PrepareSpec) -> str:
    """What messages call a built-in set, or a network's weights."""
    return f"{PRETRAINED[spec.name].title}'s weights" if spec.split == WEIGHTS else CATALOGUE[spec.name].title


def how_to_supply(spec: PrepareSpec) -> str:
    """What to do about missing raw data."""
    if spec.split == WEIGHTS:
        return pretrained.how_to_supply(spec.name)
    if spec.path is None:
        return sources.how_to_supply(spec.name, spec.split)
    return f"put the data at {spec.path}, or correct datasets.{spec.name} in the config"


def describe(spec: PrepareSpec, source: sources.Source, hashes: Hashes) -> RawData:
    names = [file.name for file in source.files]
    if spec.split == WEIGHTS:
        published = [f"{pretrained.address(spec.name)} ({PRETRAINED[spec.name].credit})"]
    elif spec.path is None:
        entry = CATALOGUE[spec.name]
        published = [f"the {entry.package} package"] if entry.embedded else []
        if entry.pickles and names[0] in (entry.pickles.archive.name, *entry.pickles.batches[spec.split]):
            published.append(entry.pickles.archive.urls[-1])
        else:
            published += [remote.urls[0] for remote in entry.remotes.get(spec.split, ())]
    else:
        published, own = [spec.path], Path(spec.path).expanduser()
        if own.is_dir():
            names = [file.relative_to(own).as_posix() for file in source.files]
    files = {printable(name): hashes(file) for name, file in zip(names, source.files, strict=True)}
    listed = files if len(files) <= LISTED_FILES else {}
    return RawData(spec.name, source.origin, published, of_json(files), len(files), listed)
