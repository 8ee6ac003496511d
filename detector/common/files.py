"""Atomic file writes and checksums."""

import errno
import hashlib
import io
import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from detector.common.exceptions import FintweetError

_STAGING_FILENAME = ".fintweet-{}.tmp"
_ORPHAN_AGE_SECONDS = 3600
_NO_SPACE_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_DESCRIPTOR_DIRECTORY = Path("/proc/self/fd")


def compute_sha256(content: Path | bytes) -> str:
    """Return the hexadecimal SHA-256 of `content`, a file's path or the bytes themselves."""
    with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def write_atomically(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` only if the block ends without an error.

    Until then the file is anonymous, so the system discards it if the process is killed.
    """
    if os.path.exists(path) and not os.path.isfile(path):
        # A pipe or a device such as /dev/null must be written to, not replaced.
        with _translate_write_errors(path):
            stream = Path(path).open("wb")  # noqa: SIM115
        with _translate_write_errors(path, _NO_SPACE_ERRNOS), stream:
            yield stream
        return

    target = Path(os.path.realpath(path))
    if not os.path.isdir(target.parent):
        raise FintweetError(f"Cannot write {path}: the directory {target.parent} does not exist.")
    if os.path.exists(target) and not os.access(target, os.W_OK):
        raise FintweetError(f"Cannot write {path}: the file is read-only.")
    _remove_orphaned_staging_files(target.parent)
    with _translate_write_errors(path):
        anonymous_file = _open_anonymous_file(target.parent)
    with anonymous_file:
        # A second file object, because some writers close the one that they are given.
        with (
            _translate_write_errors(path, _NO_SPACE_ERRNOS),
            os.fdopen(anonymous_file.fileno(), "wb", closefd=False) as file,
        ):
            yield file
        with _translate_write_errors(path):
            _replace_target(anonymous_file, target)


def _open_anonymous_file(directory: Path) -> BinaryIO:
    try:
        # Unlike `tempfile`'s, this file can be linked later. It needs Linux and a local disk.
        return os.fdopen(os.open(directory, os.O_TMPFILE | os.O_RDWR, 0o666), "r+b")
    except AttributeError, OSError:
        return tempfile.TemporaryFile(dir=directory)


def _replace_target(anonymous_file: BinaryIO, target: Path) -> None:
    staging_path = target.with_name(_STAGING_FILENAME.format(uuid.uuid4().hex))
    try:
        if not _link_file(anonymous_file.fileno(), staging_path, target):
            with staging_path.open("xb") as staging_file:
                with suppress(FileNotFoundError):
                    shutil.copymode(target, staging_path)
                anonymous_file.seek(0)
                shutil.copyfileobj(anonymous_file, staging_file)
                staging_file.flush()
                os.fsync(staging_file.fileno())
        staging_path.replace(target)
    finally:
        staging_path.unlink(missing_ok=True)


def _link_file(descriptor: int, link_path: Path, target: Path) -> bool:
    """Name `descriptor` as `link_path`, with `target`'s mode. Return False where unsupported."""
    if not _DESCRIPTOR_DIRECTORY.is_dir():
        return False
    with suppress(FileNotFoundError):
        shutil.copymode(target, _DESCRIPTOR_DIRECTORY / str(descriptor))
    os.fsync(descriptor)
    try:
        os.link(_DESCRIPTOR_DIRECTORY / str(descriptor), link_path, follow_symlinks=True)
    except OSError:
        return False
    return True


def _remove_orphaned_staging_files(directory: Path) -> None:
    """A staging file outlives its process only if that is killed during the final copy."""
    for path in directory.glob(_STAGING_FILENAME.format("[0-9a-f]" * 32)):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _ORPHAN_AGE_SECONDS:
                path.unlink()


@contextmanager
def _translate_write_errors(
    path: str | os.PathLike[str], errnos: tuple[int, ...] | None = None
) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if errnos and error.errno not in errnos:
            raise
        raise FintweetError(f"Cannot write {path}: {error.strerror or error}.") from error
