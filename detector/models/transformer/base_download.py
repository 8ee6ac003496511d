"""Download and verify the pretrained base checkpoint that a model's adapters apply to."""

import io
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from detector.common.exceptions import ModelError
from detector.common.files import compute_sha256

_LOGGER = logging.getLogger(__name__)
_WEIGHTS_FILENAME = "model.safetensors"
_POLL_INTERVAL_SECONDS = 0.1


@dataclass(frozen=True)
class BaseCheckpoint:
    """A pretrained encoder, pinned by revision and checksum."""

    repository: str
    """A name on the Hugging Face hub, or a directory's absolute path."""
    revision: str
    sha256: str
    model_type: str

    @property
    def path(self) -> Path:
        """The weights file, which may not exist yet."""
        # The hub's documented cache layout; importing its client would slow every start-up.
        from huggingface_hub.constants import HF_HUB_CACHE

        if Path(self.repository).is_absolute():
            return Path(self.repository, _WEIGHTS_FILENAME)
        directory = "--".join(["models", *self.repository.split("/")])
        return Path(HF_HUB_CACHE, directory, "snapshots", self.revision, _WEIGHTS_FILENAME)


class _BackgroundDownload:
    """Records progress for callers to poll.

    `hf_xet` reports progress from its own threads while it holds locks, so a caller's callback
    must not run there: one that blocks or raises would deadlock the download.
    """

    def __init__(self, base: BaseCheckpoint) -> None:
        self.future: Future[None] = Future()
        self.received_bytes = self.total_bytes = 0
        threading.Thread(target=self._run_download, args=[base], daemon=True).start()

    def _run_download(self, base: BaseCheckpoint) -> None:
        from tqdm import tqdm

        download = self

        class RecordingProgressBar(tqdm):  # type: ignore[misc]
            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})

            def display(self, *args: Any, **options: Any) -> None:
                # Xet has two bars, for bytes received and bytes written. Report the leading one.
                download.total_bytes = download.total_bytes or self.total or 0
                download.received_bytes = max(download.received_bytes, self.n)

        try:
            _download_checkpoint(base, RecordingProgressBar)
            self.future.set_result(None)
        except BaseException as error:  # raised again in the caller's thread
            self.future.set_exception(error)


_DOWNLOADS: dict[BaseCheckpoint, _BackgroundDownload] = {}
_DOWNLOADS_LOCK = threading.Lock()


def fetch_base_checkpoint(
    base: BaseCheckpoint, on_progress: Callable[[int, int], None] | None = None
) -> None:
    """Download `base` unless it is cached.

    `on_progress(received_bytes, total_bytes)` is called in the caller's thread. If it raises, the
    download continues and the next call joins it. Without it, a progress bar goes to stderr.
    """
    if base.path.exists():
        return
    if on_progress is None:
        _download_checkpoint(base, None)
        return
    with _DOWNLOADS_LOCK:
        if base not in _DOWNLOADS or _DOWNLOADS[base].future.done():
            _DOWNLOADS[base] = _BackgroundDownload(base)
        download = _DOWNLOADS[base]
    is_done = False
    while not is_done:
        is_done = bool(wait([download.future], _POLL_INTERVAL_SECONDS).done)
        if total_bytes := download.total_bytes:
            on_progress(min(download.received_bytes, total_bytes), total_bytes)
    download.future.result()


def _download_checkpoint(base: BaseCheckpoint, bar_class: Any) -> None:
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(
            base.repository, _WEIGHTS_FILENAME, revision=base.revision, tqdm_class=bar_class
        )
    except Exception as error:  # the client raises its HTTP library's errors as well as its own
        _LOGGER.debug("The download of %s failed.", base.repository, exc_info=True)
        raise ModelError(
            f"{base.repository} could not be downloaded ({type(error).__name__})."
        ) from error
    if compute_sha256(base.path) != base.sha256:
        base.path.resolve().unlink()
        base.path.unlink(missing_ok=True)
        raise ModelError(f"The download of {base.repository} did not match its recorded checksum.")


def get_verified_base_path(base: BaseCheckpoint) -> Path:
    """Return the path of `base`'s weights, or raise `ModelError` if they fail their checksum."""
    if not base.path.exists() or compute_sha256(base.path) != base.sha256:
        raise ModelError(
            f"The copy of {base.repository} is missing or damaged. "
            f"Delete {base.path.resolve()} and run `fintweet setup`."
        )
    return base.path
