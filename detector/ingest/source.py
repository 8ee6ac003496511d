"""A path, bytes or a stream as a file that can be read more than once."""

import io
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from detector.ingest.context import ReaderContext
from detector.ingest.schema.limits import MAX_FILE_BYTES

Source = str | os.PathLike[str] | bytes | IO[bytes]


def get_source_name(source: Source) -> str:
    """Return the file name of `source`, or "" if it has none."""
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return Path(name).name if isinstance(name, str | os.PathLike) and name != "<stdin>" else ""


def open_source(source: Source, context: ReaderContext) -> IO[bytes]:
    """Return `source` as a seekable file. `context` closes it, unless it is the caller's."""
    file: IO[bytes]
    if isinstance(source, bytes):
        file = io.BytesIO(source)
    elif isinstance(source, str | os.PathLike):
        try:
            file = context.resources.enter_context(Path(source).open("rb"))  # noqa: SIM115
        except OSError as error:
            raise context.make_error(f"cannot be opened: {error.strerror} ({source})") from error
    else:
        file = source
    if not file.seekable():
        file = spool_stream(file, MAX_FILE_BYTES, context.resources)
    context.file_bytes = get_file_size(file)
    if context.file_bytes > MAX_FILE_BYTES:
        raise context.make_error(f"is larger than {MAX_FILE_BYTES / 1e9:g} GB; split it")
    return file


def spool_stream(stream: IO[bytes] | io.BufferedIOBase, limit: int, stack: ExitStack) -> IO[bytes]:
    """Copy `stream` to a temporary file that `stack` closes, stopping just past `limit` bytes."""
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    while copy.tell() <= limit and (block := stream.read(1 << 20)):
        copy.write(block)
    return copy


def get_file_size(file: IO[bytes]) -> int:
    """Return the size of `file` in bytes, and rewind it."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return size
