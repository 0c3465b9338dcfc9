"""Downloads published files into the cache. pooch gives a file its name only once its checksum is right."""

import shutil
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import pooch
import requests
from requests.adapters import HTTPAdapter
from tqdm import tqdm
from urllib3.exceptions import HTTPError
from urllib3.util import Retry

from predvar.data.catalogue import Remote

TIMEOUT_SECONDS = (5, 30)
"""To connect, and between two packets."""
RETRY = Retry(
    total=4, connect=1, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504), respect_retry_after_header=False
)
"""For a request that gets no answer, or a passing error."""
RESTARTS = 2
"""For a transfer that breaks off, or gives the wrong bytes."""


class DownloadError(Exception):
    """A download failed; the message is a short reason."""


def fetch(title: str, remotes: Sequence[Remote], folder: Path) -> tuple[Path, ...]:
    """Download the files that `folder` lacks, and return the paths of all."""
    pooch.get_logger().setLevel("WARNING")
    return tuple(_from_any_mirror(title, remote, folder) for remote in remotes)


def _from_any_mirror(title: str, remote: Remote, folder: Path) -> Path:
    reasons = []
    for url in remote.urls:
        cache = pooch.Pooch(folder, "", {remote.name: remote.checksum}, {remote.name: url}, retry_if_failed=RESTARTS)
        try:
            return Path(cache.fetch(remote.name, downloader=partial(_transfer, f"{title}: {remote.name}")))
        except DownloadError as error:
            reasons.append(str(error))
        except requests.RequestException:
            reasons.append(f"the download from {urlsplit(url).netloc} broke off")
        except ValueError:
            reasons.append(f"the file from {urlsplit(url).netloc} has the wrong checksum and was discarded")
        except OSError as error:
            raise DownloadError(f"cannot write to {folder}; set PREDVAR_CACHE to a folder with room") from error
    raise DownloadError(f"{remote.name}: {'; '.join(dict.fromkeys(reasons))}")


def _transfer(label: str, url: str, path: str, _: pooch.Pooch) -> None:
    """A downloader for pooch, whose own takes no `Retry`. pooch starts again after a RequestException."""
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
        with Path(path).open("wb") as file, tqdm.wrapattr(file, "write", size, leave=False, disable=None) as shown:
            try:
                shutil.copyfileobj(response.raw, shown)
            except HTTPError as error:
                raise requests.ConnectionError from error
