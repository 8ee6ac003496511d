"""ZIP, gzip, bzip2, xz and Zstandard, decompressed under a size limit."""

import bz2
import gzip
import lzma
import re
import zipfile
from compression import zstd
from pathlib import PurePath, PurePosixPath
from types import ModuleType
from typing import IO

from detector.ingest.context import ReaderContext
from detector.ingest.formats.input_file import InputFile, translate_decompression_errors
from detector.ingest.schema.limits import BYTES_PER_CELL
from detector.ingest.source import get_file_size, spool_stream

_CODECS = {rb"\x1f\x8b": gzip, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ": lzma, rb"\x28\xb5\x2f\xfd": zstd}
_SEPARATORS = b"\r\n,;\t|{["
# The files that hold the posts, among the media in Mastodon's and Telegram's archives.
_EXPORT_MEMBER_NAMES = ("outbox.json", "result.json")


def detect_codec(source: InputFile) -> ModuleType | None:
    """Return the module that decompresses `source`, or None."""
    return next((codec for magic, codec in _CODECS.items() if re.match(magic, source.magic)), None)


def decompress_file(source: InputFile) -> IO[bytes]:
    """Decompress `source`, which `detect_codec` has recognised, to a temporary file."""
    context, codec = source.context, detect_codec(source)
    assert codec
    with translate_decompression_errors(context), codec.open(source.file) as stream:
        copy = _spool_checked(stream, context)
    context.suffix = PurePath(PurePath(context.name).stem).suffix.lower()
    return copy


def extract_member(source: InputFile) -> IO[bytes]:
    """Extract the member that holds the posts from the ZIP archive `source`."""
    context, archive = source.context, source.archive
    assert archive
    paths = {member: PurePosixPath(member.filename) for member in archive.infolist()}
    # macOS adds hidden metadata files to every archive that it creates.
    members = [m for m, path in paths.items() if not (m.is_dir() or path.name.startswith("."))]
    exports = [member for member in members if paths[member].name in _EXPORT_MEMBER_NAMES]
    if len(exports or members) != 1:
        raise context.make_error(
            f"is a ZIP of {len(members):,} files, not a workbook or X's archive; "
            "unpack it and choose the file with the posts"
        )
    (member,) = exports or members
    context.count_skipped(f"files other than {paths[member].name}", len(members) - 1)
    context.suffix = paths[member].suffix.lower()
    check_member_sizes([member], context)
    with translate_decompression_errors(context), archive.open(member) as stream:
        return _spool_checked(stream, context)


def check_member_sizes(members: list[zipfile.ZipInfo], context: ReaderContext) -> None:
    """Raise InputError if `members` decompress to more than `context` allows."""
    context.check_expansion(sum(member.file_size for member in members))


def _spool_checked(stream: IO[bytes], context: ReaderContext) -> IO[bytes]:
    copy = spool_stream(stream, context.max_loaded_bytes, context.resources)
    context.check_expansion(get_file_size(copy))
    # Empty cells and rows compress to nothing, but cost as much to parse as any others.
    separator_count = 0
    while block := copy.read(1 << 20):
        separator_count += len(block) - len(block.translate(None, _SEPARATORS))
        context.check_expansion(BYTES_PER_CELL * separator_count, streamed=True)
    return copy
