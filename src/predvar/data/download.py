"""Downloads published files into the cache. A file gets its name only once its checksum is right."""

import socket
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import urlsplit

import pooch
import requests
from filelock import FileLock

from predvar.data.catalogue import Remote

CONNECT_SECONDS = 3.0
READ_SECONDS = 30.0
PROGRESS_SECONDS = 60.0
ATTEMPTS = 20
"""How often one mirror may break off in one run, as long as each attempt gets further."""

WRONG = "the file from {host} has the wrong checksum and was discarded"

_unreachable: set[str] = set()


class DownloadError(Exception):
    """A download failed; the message is a short reason."""


class _Interrupted(DownloadError):
    """The transfer broke off. What came is kept."""


class _BadStart(DownloadError):
    """What was kept from earlier is not the start of this file."""


def fetch(title: str, remotes: Sequence[Remote], folder: Path) -> tuple[Path, ...]:
    """Download the files that `folder` lacks, and return the paths of all."""
    try:
        for remote in remotes:
            if not (folder / remote.name).is_file():
                _fetch_from_any_mirror(title, remote, folder)
    except OSError as error:
        raise DownloadError(f"cannot write to {folder}; set PREDVAR_CACHE to a folder with room") from error
    return tuple(folder / remote.name for remote in remotes)


def _fetch_from_any_mirror(title: str, remote: Remote, folder: Path) -> None:
    path, part, reasons = folder / remote.name, folder / f"{remote.name}.part", []
    # Runs share the cache, and two of them must not add to one part.
    with FileLock(folder / ".lock"):
        if path.is_file():
            return
        for url in remote.urls:
            try:
                _complete(url, title, remote, part)
            except DownloadError as error:
                reasons.append(str(error))
            else:
                part.replace(path)
                return
        if not _length(part):
            part.unlink(missing_ok=True)
    raise DownloadError(f"{remote.name}: {'; '.join(dict.fromkeys(reasons))}")


def _complete(url: str, title: str, remote: Remote, part: Path) -> None:
    """Make `part` the whole published file, going on from whatever it holds."""
    host = urlsplit(url).netloc
    if _length(part) and _is_published(part, remote):
        return
    if host in _unreachable or not _answers(url):
        _unreachable.add(host)
        raise DownloadError(f"cannot reach {host}")
    restarted = False
    for _ in range(ATTEMPTS):
        before = _length(part)
        try:
            return _attempt(url, title, remote, part)
        except _BadStart:
            part.unlink()
            if restarted:
                raise DownloadError(WRONG.format(host=host)) from None
            restarted = True
        except _Interrupted:
            if _length(part) <= before:
                break
    raise DownloadError(f"the download from {host} was interrupted; the next run resumes it")


def _attempt(url: str, title: str, remote: Remote, part: Path) -> None:
    host, before = urlsplit(url).netloc, _length(part)
    try:
        with part.open("ab") as file:
            _downloader(title, remote, file)(url, file, None)
    except requests.HTTPError as error:
        if before and error.response.status_code == requests.codes.range_not_satisfiable:
            raise _BadStart from error
        raise DownloadError(f"{host} answered HTTP {error.response.status_code}") from error
    except requests.exceptions.ChunkedEncodingError as error:
        raise _Interrupted from error
    except (requests.ConnectionError, requests.Timeout) as error:
        if _length(part) > before:
            raise _Interrupted from error
        if isinstance(error, requests.exceptions.SSLError):
            raise DownloadError(f"no secure connection to {host} (TLS or certificate error)") from error
        _unreachable.add(host)
        raise DownloadError(f"cannot reach {host}") from error
    except requests.RequestException as error:
        raise DownloadError(f"the request to {host} failed ({type(error).__name__})") from error
    if _is_published(part, remote):
        return
    if remote.size and _length(part) < remote.size:
        raise _Interrupted
    if before:
        raise _BadStart
    part.unlink()
    raise DownloadError(WRONG.format(host=host))


def _length(part: Path) -> int:
    return part.stat().st_size if part.exists() else 0


def _is_published(path: Path, remote: Remote) -> bool:
    algorithm, _, digest = remote.checksum.partition(":")
    return pooch.file_hash(str(path), algorithm) == digest


def _answers(url: str) -> bool:
    """Whether the host takes a connection in time.

    A socket's timeout does not cover name lookup and starts again for each of the host's addresses,
    so the deadline is kept from outside, on a thread.
    """
    if requests.utils.select_proxy(url, requests.utils.get_environ_proxies(url)):
        return True
    parts = urlsplit(url)
    address = (parts.hostname, parts.port or (443 if parts.scheme == "https" else 80))
    connected = threading.Event()

    def connect() -> None:
        with suppress(OSError), socket.create_connection(address, CONNECT_SECONDS / 2):
            connected.set()

    thread = threading.Thread(target=connect, daemon=True)
    thread.start()
    thread.join(CONNECT_SECONDS)
    return connected.is_set()


def _downloader(title: str, remote: Remote, file: BinaryIO) -> pooch.HTTPDownloader:
    """One that asks for what `file` still lacks."""

    def inspect(response: requests.Response, **_: Any) -> None:
        if response.is_redirect or not response.ok:
            return
        host = urlsplit(response.url).netloc
        if response.headers.get("Content-Type", "").startswith("text/html"):
            raise DownloadError(f"{host} sent an HTML page in place of the file")
        # Some servers label a .gz file as gzip-encoded; the checksum is of the bytes as sent.
        response.raw.headers.pop("Content-Encoding", None)
        if response.status_code != requests.codes.partial_content:
            file.seek(0)
            file.truncate()
        resumed = f", resuming after {_size(file.tell())}" if file.tell() else ""
        folder = Path(file.name).parent
        _say(f"Downloading {title}: {remote.name} ({_size(remote.size)}) from {host} to {folder}{resumed}")

    return pooch.HTTPDownloader(
        progressbar=sys.stderr.isatty() or _Lines(title),
        chunk_size=1 << 16,
        timeout=(CONNECT_SECONDS, READ_SECONDS),
        headers={"Accept-Encoding": "identity"} | ({"Range": f"bytes={file.tell()}-"} if file.tell() else {}),
        hooks={"response": inspect},
    )


class _Lines:
    """What pooch takes for a progress bar, where there is no terminal: a line now and then."""

    def __init__(self, title: str) -> None:
        self.title, self.total = title, 0
        self.reset()

    def reset(self) -> None:
        self.done = 0
        self.started = self.shown = time.monotonic()

    def update(self, count: int) -> None:
        self.done, now = self.done + count, time.monotonic()
        if now - self.shown >= PROGRESS_SECONDS and self.done < self.total:
            self.shown, left = now, self.total - self.done
            minutes = left * (now - self.started) / self.done / 60
            _say(f"Downloading {self.title}: {_size(left)} to go, about {minutes:.0f} min")

    def close(self) -> None:
        pass


def _say(line: str) -> None:
    """In one write, since sets download side by side."""
    sys.stderr.write(f"{line}\n")


def _size(size: int | None) -> str:
    if size is None:
        return "size unknown"
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"
