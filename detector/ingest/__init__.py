"""Read a file or pasted text into a table of posts."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, islice

import pandas as pd

from detector.common.exceptions import InputError
from detector.ingest.cells import to_frame
from detector.ingest.context import ReaderContext, ReadOptions
from detector.ingest.formats import records, registry
from detector.ingest.formats.plain_text import PasteSplit, split_pasted_text
from detector.ingest.schema.columns import (
    ID_NAMES,
    SAMPLE_ROWS,
    build_posts_table,
    find_text_column,
    match_role,
)
from detector.ingest.schema.identifiers import find_rounded_ids
from detector.ingest.schema.limits import BYTES_PER_CELL, MAX_ROWS, MAX_UNPACKED_BYTES
from detector.ingest.source import Source, get_source_name, open_source

__all__ = [
    "ReadOptions",
    "Source",
    "load_table",
    "read_pasted",
    "read_posts",
    "read_table",
    "stream_posts",
]

_DEFAULT_OPTIONS = ReadOptions()


def read_table(
    source: Source,
    *,
    name: str | None = None,
    options: ReadOptions = _DEFAULT_OPTIONS,
    on_note: Callable[[str], None] = warnings.warn,
) -> pd.DataFrame:
    """Read `source` with `options` into a table of strings, which need not have a text column.

    `name` and `on_note` are as in `read_posts`.
    """
    return load_table(source, ReaderContext(name or get_source_name(source), options, on_note))


def load_table(source: Source, context: ReaderContext) -> pd.DataFrame:
    """Read all of `source` into a table of strings; `context` records how it was read."""
    frames = []
    for frame in _read_frames(source, context):
        frames.append(frame)
        if context.table_bytes > MAX_UNPACKED_BYTES:
            raise context.make_error(
                f"holds over {MAX_UNPACKED_BYTES / 1e9:g} GB, too much to load at once; "
                "`fintweet score` reads it in parts"
            )
    return pd.concat(frames, ignore_index=True)


def read_posts(
    source: Source,
    *,
    text_column: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | int | None = None,
    name: str | None = None,
    on_note: Callable[[str], None] = warnings.warn,
) -> pd.DataFrame:
    """Read `source`, a path, bytes or a binary file, into its own columns followed by `text`.

    `text_column`, `encoding`, `delimiter` and `sheet` override what is detected. `name` replaces
    the file's name in messages and format detection. `on_note` receives each note, such as a
    skipped row. Raises InputError for a file that cannot be read.
    """
    options = ReadOptions(text_column, encoding, delimiter, sheet)
    table = read_table(source, name=name, options=options, on_note=on_note)
    return build_posts_table(table, find_text_column(table, text_column))


def stream_posts(
    source: Source,
    *,
    name: str | None = None,
    options: ReadOptions = _DEFAULT_OPTIONS,
    on_note: Callable[[str], None] = warnings.warn,
    chunk_rows: int = 20_000,
) -> Iterator[pd.DataFrame]:
    """Yield the posts of `source` in chunks of `chunk_rows` rows, with one running index.

    `name`, `options` and `on_note` are as in `read_table`.
    """
    if chunk_rows < 1:
        raise ValueError(f"chunk_rows must be at least 1, not {chunk_rows}")
    frames = _read_frames(source, ReaderContext(name or get_source_name(source), options, on_note))
    first = next(frames)
    text_column = find_text_column(first, options.text_column)
    pending: list[pd.DataFrame] = []
    for frame in chain([first], frames):
        pending.append(frame)
        while sum(map(len, pending)) >= chunk_rows:
            table = pd.concat(pending)
            yield build_posts_table(table.iloc[:chunk_rows], text_column)
            pending = [table.iloc[chunk_rows:]]
    if sum(map(len, pending)):
        yield build_posts_table(pd.concat(pending), text_column)


def read_pasted(text: str, split: PasteSplit = "auto") -> pd.DataFrame:
    """Divide pasted `text` into a table of posts.

    With `split="auto"`, blank lines separate the posts if there are any, and otherwise each line
    is a post. `"lines"` always reads one post a line, and `"none"` reads one post in all.
    """
    if not text.strip():
        raise InputError("There is no text to score.")
    rows = [[post] for post in split_pasted_text(text, split)]
    return build_posts_table(to_frame(rows, ["text"]), "text")


def _read_frames(source: Source, context: ReaderContext) -> Iterator[pd.DataFrame]:
    """Yield at least one frame of strings, each of SAMPLE_ROWS rows but for the last."""
    row_count = 0
    with context.resources, _translate_reading_errors(context):
        columns, rows = registry.read_file(open_source(source, context), context)
        while batch := list(islice(rows, SAMPLE_ROWS)):
            if row_count + len(batch) > MAX_ROWS:
                raise context.make_error(f"has more than {MAX_ROWS:,} rows; split it")
            # Short rows under a wide header are padded, so the table can outgrow the file.
            context.check_expansion(
                BYTES_PER_CELL * len(columns) * (row_count + len(batch)), streamed=True
            )
            frame = to_frame(batch, columns, start=row_count)
            context.table_bytes += frame.memory_usage().sum()
            if not row_count:
                _report_rounded_ids(frame, context)
            row_count += len(batch)
            yield frame
    context.finish_reading(row_count)


def _report_rounded_ids(frame: pd.DataFrame, context: ReaderContext) -> None:
    for name in match_role(frame, list(frame.columns), "id", ID_NAMES)[:1]:
        if len(rounded := frame[name][find_rounded_ids(frame[name])]):
            context.emit_note(
                f"the ids in {name!r} were rounded by a spreadsheet, as in {rounded.iloc[0]}, so "
                "their last digits are lost and they are not used to find repeated posts; "
                "format ids as text"
            )


@contextmanager
def _translate_reading_errors(context: ReaderContext) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        preceding = error.object[: error.start][-40:].decode(error.encoding, "ignore")
        raise context.make_error(
            f"is damaged or cut off, or is not {error.encoding} text: byte "
            f"0x{error.object[error.start]:02x} after {preceding!r} is invalid; "
            "correct it, or name the file's --encoding"
        ) from error
    except UnicodeError as error:
        raise context.make_error("is not text in the given --encoding") from error
    except RecursionError as error:
        raise records.make_nesting_error(context) from error
    except MemoryError as error:
        raise context.make_error("does not fit in memory; split it") from error
