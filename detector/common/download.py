"""Fetch a file that is pinned by its checksum."""

from pathlib import Path

from detector.common.exceptions import FintweetError
from detector.common.files import compute_sha256, write_atomically

_TIMEOUT_SECONDS = 30
_MAX_BYTES = 10_000_000


def download_file(url: str, path: Path, sha256: str) -> None:
    """Download `url` to `path`, which is written only if the content matches `sha256`."""
    from http.client import HTTPException
    from urllib.request import urlopen

    if path.is_file() and compute_sha256(path) == sha256:
        return
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            content = response.read(_MAX_BYTES)
        path.parent.mkdir(parents=True, exist_ok=True)
    except (OSError, HTTPException) as error:
        raise FintweetError(f"Could not download {url}: {error}.") from error
    if compute_sha256(content) != sha256:
        raise FintweetError(f"{url} does not match its recorded checksum.")
    with write_atomically(path) as file:
        file.write(content)
