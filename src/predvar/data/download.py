"""Downloads published files into the cache. A file gets its name only once its checksum is right."""

import socket
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pooch
import requests

from predvar.data.catalogue import Remote

CONNECT_SECONDS = 3.0
READ_SECONDS = 30.0

_unreachable: set[str] = set()


class DownloadError(Exception):
    """A download failed; the message is a short reason."""


def fetch(title: str, remotes: Sequence[Remote], folder: Path) -> tuple[Path, ...]:
    """Download the files that `folder` lacks, and return the paths of all."""
    for remote in remotes:
        if not (folder / remote.name).is_file():
            _fetch_from_any_mirror(title, remote, folder)
    return tuple(folder / remote.name for remote in remotes)


def _fetch_from_any_mirror(title: str, remote: Remote, folder: Path) -> None:
    reasons = []
    for url in remote.urls:
        try:
            return _fetch_from(url, title, remote, folder)
        except DownloadError as error:
            reasons.append(str(error))
    raise DownloadError(f"{remote.name}: {'; '.join(dict.fromkeys(reasons))}")


def _fetch_from(url: str, title: str, remote: Remote, folder: Path) -> None:
    host = urlsplit(url).netloc
    if host in _unreachable or not _answers(url):
        _unreachable.add(host)
        raise DownloadError(f"cannot reach {host}")
    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel("WARNING")
    try:
        downloader = _downloader(title, remote, folder)
        pooch.retrieve(url, remote.checksum, fname=remote.name, path=folder, downloader=downloader)
        # Temporary files are private, but a cache may be shared: give the file its folder's permissions.
        (folder / remote.name).chmod(folder.stat().st_mode & 0o666)
    except requests.HTTPError as error:
        raise DownloadError(f"{host} answered HTTP {error.response.status_code}") from error
    except requests.exceptions.SSLError as error:
        raise DownloadError(f"no secure connection to {host} (TLS or certificate error)") from error
    except requests.exceptions.ChunkedEncodingError as error:
        raise DownloadError(f"the download from {host} was interrupted") from error
    except (requests.ConnectionError, requests.Timeout) as error:
        _unreachable.add(host)
        raise DownloadError(f"cannot reach {host}") from error
    except requests.RequestException as error:
        raise DownloadError(f"the request to {host} failed ({type(error).__name__})") from error
    except OSError as error:
        raise DownloadError(f"cannot write to {folder}; set PREDVAR_CACHE to a folder with room") from error
    except ValueError as error:
        raise DownloadError(f"the file from {host} has the wrong checksum and was discarded") from error
    finally:
        logger.setLevel(level)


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


def _downloader(title: str, remote: Remote, folder: Path) -> pooch.HTTPDownloader:
    def inspect(response: requests.Response, **_: Any) -> None:
        if response.is_redirect or not response.ok:
            return
        host = urlsplit(response.url).netloc
        if response.headers.get("Content-Type", "").startswith("text/html"):
            raise DownloadError(f"{host} sent an HTML page in place of the file")
        # Some servers label a .gz file as gzip-encoded; the checksum is of the bytes as sent.
        response.raw.headers.pop("Content-Encoding", None)
        print(f"Downloading {title}: {remote.name} ({_size(remote.size)}) from {host} to {folder}", file=sys.stderr)

    return pooch.HTTPDownloader(
        progressbar=True,
        chunk_size=1 << 16,
        timeout=(CONNECT_SECONDS, READ_SECONDS),
        headers={"Accept-Encoding": "identity"},
        hooks={"response": inspect},
    )


def _size(size: int | None) -> str:
    if size is None:
        return "size unknown"
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"
