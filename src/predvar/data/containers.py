"""Opens data files and archives in memory, and turns any damage into one line that names the file."""

import gzip
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from predvar.data.catalogue import looks_like_html
from predvar.errors import PredvarError

GZIP_MAGIC = b"\x1f\x8b"


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Refuse an empty file or a web page, and blame `path` for whatever fails while it is parsed."""
    try:
        with path.open("rb") as file:
            head = file.read(512)
    except OSError as error:
        raise PredvarError(f"{path}: cannot be read: {error.strerror}") from error
    try:
        if not head:
            raise PredvarError("the file is empty")
        if looks_like_html(head):
            raise PredvarError("an HTML page, not data; download the file again")
        yield
    except PredvarError as error:
        raise PredvarError(f"{path}: {error}") from error
    except MemoryError:
        raise
    except Exception as error:  # Decoders raise nearly every type of exception on damaged input.
        detail = " ".join(str(error).split())[:120] or type(error).__name__
        raise PredvarError(f"{path}: truncated or corrupt ({detail})") from error


def gunzip(data: bytes) -> bytes:
    """Decompress if need be. The content decides, since browsers unpack files and keep their names."""
    return gzip.decompress(data) if data.startswith(GZIP_MAGIC) else data


def tar_members(path: Path, wanted: Callable[[str], bool]) -> dict[str, bytes]:
    """The contents of the wanted files of a tar archive, by base name."""
    with path.open("rb") as file:
        compressed = file.read(2) == GZIP_MAGIC
    members = {}
    with (
        gzip.open(path) if compressed else path.open("rb") as stream,
        tarfile.open(fileobj=stream, mode="r:") as archive,
    ):
        for member in archive:
            name = PurePosixPath(member.name).name
            if member.isfile() and wanted(name) and (content := archive.extractfile(member)):
                if name in members:
                    raise PredvarError(f"holds {name} twice")
                members[name] = content.read()
        # tarfile stops quietly at a damaged header, and gzip checks its CRC only at the very end.
        tail = stream.read()
    if not tail or any(tail):
        raise PredvarError("truncated or corrupt (the archive has no end marker)")
    return members


def zip_member(path: Path, name: str) -> bytes:
    """The decompressed content of `name` or `name`.gz, from any folder of a zip archive."""
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            if PurePosixPath(member).name.removesuffix(".gz") == name:
                return gunzip(archive.read(member))
    raise PredvarError(f"holds no {name}.gz")
