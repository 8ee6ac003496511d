"""JSON and JSON lines, bare or inside a Markdown fence or X's JavaScript assignment."""

import json
import logging
import re
from collections.abc import Iterator
from itertools import islice

from detector.common.exceptions import InputError
from detector.ingest.cells import LiteralFloat
from detector.ingest.context import ReaderContext, Table
from detector.ingest.formats import envelopes, records
from detector.ingest.formats.exports.adapter import Record
from detector.ingest.formats.input_file import InputFile
from detector.ingest.schema.limits import MAX_JSON_CHARS

logger = logging.getLogger(__name__)

_LINE_SUFFIXES = (".jsonl", ".ndjson")
_PREFIX = re.compile(r"\s*(?:(?:window\.YTD|Grailbird\.data)\.[\w.]+\s*=|```\w*)?\s*")
# Narrow enough that a post such as "[BREAKING] ..." is not taken for JSON.
_JSON_START = re.compile(
    r'(\[\s*)*(\{\s*("|\}|$)|\[\s*(\]\s*)?$|\[\s*"(\\.|[^"\\])*"\s*(,|\]\s*(```\s*)?$))'
)
_VALUE_SEPARATOR = re.compile(r"(?:[\s,;\x1a\x1e]+|```\w*)*")
# An unterminated string, or part of a literal or escape, at the end of the text.
_TRUNCATED_TOKEN = re.compile(r'(?:"(?:[^"\\]|\\.)*+\\?|[\w\\.+-]{0,11}\s*)\Z', re.DOTALL)
_TRAILING_COMMA = re.compile(r",\s*\][\s;`]*\Z")
_DECODER = json.JSONDecoder(parse_float=LiteralFloat, strict=False)
# Parsed JSON is several times its size, so longer arrays are parsed an item at a time.
_MIN_STREAMED_CHARS = 10**7
_BLOCK_CHARS = 1 << 13
_MAX_ITEM_CONTAINERS = 5_000
_BYTES_PER_VALUE = 60


def is_json(source: InputFile) -> bool:
    """Return whether `source` is JSON, by its name or its first characters."""
    head = source.head
    return bool(
        source.context.suffix in (".json", ".js", *_LINE_SUFFIXES)
        or _JSON_START.match(head, _skip_pattern(_PREFIX, head, 0))
        # JSON lines whose first line is damaged. CSV would have quoted such a cell.
        or re.match(r'.*\n\{".*\}\s*\n\{"', head)
    )


def read_json(source: InputFile) -> Table:
    """Read `source` as JSON lines or as one JSON document."""
    context = source.context
    if _is_json_lines(source):
        return records.read_records(_parse_json_lines(source), context)
    source.text.seek(0)
    # `read(MAX_JSON_CHARS)` would allocate the whole limit at once.
    blocks = iter(lambda: source.text.read(_MIN_STREAMED_CHARS), "")
    document = "".join(islice(blocks, MAX_JSON_CHARS // _MIN_STREAMED_CHARS + 1))
    return records.read_records(parse_json_document(document, context), context)


def parse_json_document(document: str, context: ReaderContext) -> Iterator[Record]:
    """Yield the records in the JSON text `document`; errors and notes go through `context`."""
    if len(document) > MAX_JSON_CHARS:
        raise context.make_error(
            f"is one JSON document of over {MAX_JSON_CHARS:,} characters; save it as JSON lines"
        )
    # Deleting the last item of an array by hand leaves its comma.
    if comma := _TRAILING_COMMA.search(document, max(0, len(document) - 100)):
        document = document[: comma.start()] + document[comma.start() + 1 :]
    start = _skip_pattern(_PREFIX, document, int(document.startswith("\ufeff")))
    try:
        for number, (value, is_root) in enumerate(_parse_items(document, start, context), start=1):
            yield from envelopes.unwrap_records(value, f"item {number}", context, is_root)
    except ValueError as error:
        raise _make_syntax_error(error, context) from error


def _is_json_lines(source: InputFile) -> bool:
    lines = filter(None, map(str.strip, source.iterate_lines(MAX_JSON_CHARS)))
    ends = [line[0] + line[-1] for line in islice(lines, 6) if not line.startswith("```")]
    if len(ends) < 2 or ends[0] in ("[[", "{{", "[{", "{[", "[,"):
        return False
    return source.context.suffix in _LINE_SUFFIXES or ends.count("{}") > len(ends) / 2


def _parse_json_lines(source: InputFile) -> Iterator[Record]:
    context = source.context
    for number, line in enumerate(source.iterate_lines(MAX_JSON_CHARS), start=1):
        try:
            items = list(_decode_items(line, 0, context))
        except ValueError as error:
            if not line.endswith(("\n", "\r")) and _is_truncated(error):
                raise context.make_error(
                    f"is cut off in line {number}; export it again, or delete that line"
                ) from error
            context.report_bad_row(f"line {number} is not valid JSON and was skipped")
            continue
        for value, _ in items:
            yield from envelopes.unwrap_records(value, f"line {number}", context)


def _parse_items(text: str, start: int, context: ReaderContext) -> Iterator[tuple[object, bool]]:
    streamed_count = 0
    if len(text) > _MIN_STREAMED_CHARS and text.startswith("[", start):
        import ijson

        try:
            for item in _stream_array(text, start):
                streamed_count += 1
                yield item, False
            return
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            # `json` also accepts NaN and raw line breaks, and it locates syntax errors.
            logger.debug("ijson stopped after %d items: %s", streamed_count, error)
    yield from islice(_decode_items(text, start, context), streamed_count, None)


def _stream_array(text: str, start: int) -> Iterator[object]:
    import ijson

    # ijson 3.6 crashes the process on an integer that is too long for `int`.
    if any(text[offset : offset + 2000].isdigit() for offset in range(0, len(text) - 2000, 2000)):
        raise ValueError("a number has 2,000 digits or more")
    items = ijson.sendable_list()
    parser = ijson.items_coro(items, "item")
    container_count = 0
    for offset in range(start, len(text), _BLOCK_CHARS):
        block = text[offset : offset + _BLOCK_CHARS]
        # Its memory grows with the square of an item's depth.
        container_count += block.count("[") + block.count("{")
        if container_count > _MAX_ITEM_CONTAINERS:
            raise ValueError(f"an item has over {_MAX_ITEM_CONTAINERS} lists and objects")
        parser.send(block.encode())
        if items:
            yield from items
            items.clear()
            container_count = 0
    parser.close()


def _decode_items(text: str, start: int, context: ReaderContext) -> Iterator[tuple[object, bool]]:
    """Yield each top-level value or array item, and whether it is the whole of `text`."""
    if len(text) > _MIN_STREAMED_CHARS // 10:
        context.check_expansion(_BYTES_PER_VALUE * sum(map(text.count, ",[{")), streamed=True)
    index = start = _skip_pattern(_VALUE_SEPARATOR, text, start)
    while index < len(text):
        value, end = _DECODER.raw_decode(text, index)
        end = _skip_pattern(_VALUE_SEPARATOR, text, end)
        if isinstance(value, list):
            yield from ((item, False) for item in value)
        else:
            yield value, index == start and end == len(text)
        index = end


def _skip_pattern(pattern: re.Pattern[str], text: str, index: int) -> int:
    match = pattern.match(text, index)
    return match.end() if match else index


def _is_truncated(error: ValueError) -> bool:
    return isinstance(error, json.JSONDecodeError) and bool(
        error.pos and _TRUNCATED_TOKEN.match(error.doc, error.pos)
    )


def _make_syntax_error(error: ValueError, context: ReaderContext) -> InputError:
    if not isinstance(error, json.JSONDecodeError):
        return context.make_error("holds a number too long to read")
    if _is_truncated(error):
        return context.make_error(
            f"is cut off: its JSON stops in line {error.lineno}; export it again"
        )
    return context.make_error(
        f"is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg.lower()})"
    )
