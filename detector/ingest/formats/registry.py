"""Every input format. The content selects the reader; the file name only breaks ties."""

import logging
from collections.abc import Callable
from typing import IO, NamedTuple

from detector.ingest.context import ReaderContext, Table
from detector.ingest.formats import (
    compressed,
    delimited,
    excel,
    json_text,
    parquet,
    plain_text,
    x_archive,
)
from detector.ingest.formats.exports.registry import adapt_table
from detector.ingest.formats.input_file import InputFile

logger = logging.getLogger(__name__)


class Reader(NamedTuple):
    """One format. The `read` of a compression format returns the file inside it."""

    name: str
    matches: Callable[[InputFile], object]
    read: Callable[[InputFile], Table | IO[bytes]]


# The first match wins. Binary formats come first, because the others decode the file.
READERS = (
    Reader("workbook", excel.is_workbook, excel.read_workbook),
    Reader("X archive", x_archive.is_archive, x_archive.read_archive),
    Reader("ZIP", lambda source: source.archive, compressed.extract_member),
    Reader("compressed", compressed.detect_codec, compressed.decompress_file),
    Reader("Parquet", parquet.is_parquet, parquet.read_parquet),
    Reader("JSON", json_text.is_json, json_text.read_json),
    Reader("delimited", delimited.is_delimited, delimited.read_delimited),
    Reader("text", lambda _: True, plain_text.read_plain_text),
)


def read_file(file: IO[bytes], context: ReaderContext) -> Table:
    """Read the seekable `file` with the first reader that matches, and record it in `context`."""
    for _ in range(2):
        source = InputFile(file, context)
        reader = next(reader for reader in READERS if reader.matches(source))
        logger.debug("Reading %s as %s", context.name, reader.name)
        context.format = reader.name
        result = reader.read(source)
        if isinstance(result, Table):
            return adapt_table(result, context)
        file = result
    raise context.make_error("is compressed twice; unpack it first")
