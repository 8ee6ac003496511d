"""An open file, with the views of it that the readers inspect: bytes, ZIP archive and text."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from compression import zstd
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from typing import IO, TextIO

from detector.ingest.context import ReaderContext
from detector.ingest.schema.limits import MAX_LINE_CHARS

_UNICODE_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_DOCUMENT_SIGNATURE = re.compile(r"\s*(\{\\rtf|<\?xml|<!doctype|<html|<table)", re.IGNORECASE)
# A control character, a byte-order mark, a decoding error, or PDF, which can be all ASCII.
_NOT_PLAIN_UTF8 = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ufeff\ufffd]|\A%PDF")
_BLOCK_BYTES = 1 << 16
_HEAD_CHARS = 1 << 18


class InputFile:
    """The seekable `file`, read under `context`. Each view is opened when it is first used."""

    def __init__(self, file: IO[bytes], context: ReaderContext) -> None:
        self.file = file
        self.context = context
        file.seek(0)
        self.magic = file.read(16)
        file.seek(0)

    @cached_property
    def archive(self) -> zipfile.ZipFile | None:
        """The file as a ZIP archive, or None if it is not one."""
        if not self.magic.startswith(b"PK\x03\x04"):
            return None
        with translate_decompression_errors(self.context):
            return self.context.resources.enter_context(zipfile.ZipFile(self.file))

    @cached_property
    def text(self) -> TextIO:
        """The file as text, decoded strictly."""
        file, context = self.file, self.context
        encoding = context.encoding = context.options.encoding or _detect_encoding(file)
        if encoding is None:
            raise context.make_error("looks like binary data; if it is text, name its --encoding")
        if encoding == "cp1252" and not context.options.encoding:
            context.emit_note("read as Windows-1252; if letters look wrong, name its --encoding")
        file.seek(0)
        try:
            text = io.TextIOWrapper(file, encoding=encoding, newline="")
        except LookupError as error:
            raise context.make_error(
                f"cannot be read as {encoding!r}: no such --encoding"
            ) from error
        # Otherwise the wrapper would close the caller's file.
        context.resources.callback(lambda: file.closed or text.detach())
        return text

    @cached_property
    def head(self) -> str:
        """The start of the text. Raises InputError for an empty file or a document."""
        head = self.text.read(_HEAD_CHARS).removeprefix("\ufeff")
        if len(head) < _HEAD_CHARS - 1 and not head.strip():
            raise self.context.make_error("is empty")
        if _DOCUMENT_SIGNATURE.match(head):
            raise self.context.make_error(
                "is a document or a web page; save the posts as CSV, Excel or JSON"
            )
        return head

    def iterate_lines(self, max_chars: int = MAX_LINE_CHARS) -> Iterator[str]:
        """Yield all lines with their endings; one longer than `max_chars` raises InputError."""
        text = self.text
        text.seek(0)
        for number, line in enumerate(iter(lambda: text.readline(max_chars + 1), ""), start=1):
            if len(line) > max_chars:
                raise self.context.make_error(
                    f"has over {max_chars:,} characters in line {number:,}"
                )
            # Files joined with `cat` have a byte-order mark at the start of each part.
            yield line.removeprefix("\ufeff")


@contextmanager
def translate_decompression_errors(context: ReaderContext) -> Iterator[None]:
    """Raise the decompressors' errors as an InputError about the file of `context`."""
    try:
        yield
    except (
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
        lzma.LZMAError,
        zipfile.BadZipFile,
        zlib.error,
        zstd.ZstdError,
    ) as error:
        raise context.make_error("is cut off, damaged or locked with a password") from error


def _detect_encoding(file: IO[bytes]) -> str | None:
    file.seek(0)
    head = file.read(_BLOCK_BYTES)
    file.seek(0)
    # ASCII says nothing about the encoding, and the first accent may be far into the file.
    blocks = (block for block in iter(lambda: file.read(_BLOCK_BYTES), b"") if not block.isascii())
    sample = b"".join(islice(blocks, 3)) or head
    if not _NOT_PLAIN_UTF8.search(sample.decode("utf-8", "replace")):
        return "ascii" if sample.isascii() else "utf-8"

    import chardet  # slow to load, and most files do not need it

    # Any bytes are valid Windows-1252, so it would win over UTF-8 with one damaged byte.
    has_utf8 = not sample.decode("utf-8", "ignore").isascii()
    return chardet.detect(
        sample,
        include_encodings=_UNICODE_ENCODINGS if has_utf8 else (*_UNICODE_ENCODINGS, "cp1252"),
        no_match_encoding="utf-8",
        compat_names=False,
    )["encoding"]
