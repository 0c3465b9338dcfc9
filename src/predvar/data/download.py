"""Downloads published files into the cache. A file gets its name only once its checksum is right."""

import hashlib
import shutil
import sys
import uuid
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from tqdm import tqdm
from urllib3.exceptions import HTTPError
from urllib3.util import Retry

from predvar.data.catalogue import Remote

TIMEOUT_SECONDS = (5, 30)
"""To connect, and between two packets."""
RETRY = Retry(total=4, connect=1, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504), retry_after_max=300)
"""For a request that gets no answer, or a passing error. It waits as long as a server asks, up to five minutes."""
RESTARTS = 2
"""For a transfer that breaks off, or gives the wrong bytes."""


class DownloadError(Exception):
    """A download failed; the message is a short reason."""


class BadTransfer(DownloadError):
    """A download failed in a way that the same address may not repeat."""


def fetch(title: str, remotes: Sequence[Remote], folder: Path) -> tuple[Path, ...]:
    """Download the files that `folder` lacks, and return the paths of all."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for remote in remotes:
            if not (folder / remote.name).is_file():
                _from_any_mirror(title, remote, folder)
    except OSError as error:
        raise DownloadError(f"cannot write to {folder}; set PREDVAR_CACHE to a folder with room") from error
    return tuple(folder / remote.name for remote in remotes)


def _from_any_mirror(title: str, remote: Remote, folder: Path) -> None:
    reasons = []
    for url in remote.urls:
        for _ in range(1 + RESTARTS):
            try:
                return _from_mirror(title, remote, url, folder)
            except DownloadError as error:
                reasons.append(str(error))
                if not isinstance(error, BadTransfer):
                    break
    raise DownloadError(f"{remote.name}: {'; '.join(dict.fromkeys(reasons))}")


def _from_mirror(title: str, remote: Remote, url: str, folder: Path) -> None:
    algorithm, _, digest = remote.checksum.partition(":")
    # A file without a name vanishes with its process, however that ends.
    with TemporaryFile(dir=folder) as received:
        _transfer(f"{title}: {remote.name}", url, received)
        received.seek(0)
        if hashlib.file_digest(received, algorithm).hexdigest() != digest:
            raise BadTransfer(f"the file from {urlsplit(url).netloc} has the wrong checksum and was discarded")
        received.seek(0)
        copy = folder / f".{remote.name}.{uuid.uuid4().hex}"
        try:
            with copy.open("wb") as file:
                shutil.copyfileobj(received, file)
            copy.replace(folder / remote.name)
        finally:
            copy.unlink(missing_ok=True)


def _transfer(label: str, url: str, file: IO[bytes]) -> None:
    host = urlsplit(url).netloc
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        try:
            response = session.get(url, stream=True, timeout=TIMEOUT_SECONDS, headers={"Accept-Encoding": "identity"})
        except requests.exceptions.RetryError:
            raise DownloadError(f"{host} keeps answering that it is unavailable") from None
        except requests.RequestException as error:
            raise DownloadError(f"cannot reach {host} ({type(error).__name__})") from None
        if not response.ok:
            raise DownloadError(f"{host} answered HTTP {response.status_code}")
        if response.headers.get("Content-Type", "").startswith("text/html"):
            raise DownloadError(f"{host} sent an HTML page in place of the file")
        size = response.raw.length_remaining
        amount = f" ({tqdm.format_sizeof(size, 'B')})" if size else ""
        print(f"Downloading {label}{amount} from {host}", file=sys.stderr)
        # The raw stream, since some servers label a .gz file as gzip-encoded.
        with tqdm.wrapattr(file, "write", size, leave=False, disable=None) as shown:
            try:
                shutil.copyfileobj(response.raw, shown)
            except HTTPError as error:
                raise BadTransfer(f"the download from {host} broke off") from error
