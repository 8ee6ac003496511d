"""Nested records as one flat table."""

import marshal
import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from detector.common.exceptions import InputError
from detector.ingest.cells import to_cell
from detector.ingest.context import ReaderContext, Table
from detector.ingest.formats.exports.adapter import Record
from detector.ingest.schema.columns import SAMPLE_ROWS
from detector.ingest.schema.limits import MAX_COLUMNS, MAX_NESTING, MAX_ROWS


def read_records(records: Iterable[Record], context: ReaderContext) -> Table:
    """Flatten `records` into a table, with errors and temporary files under `context`."""
    # The last record may add a column, so rows are spooled to disk until all have been read.
    spool = context.resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    non_blank = _flatten_records(records, context)
    columns: dict[str, str] = {}
    sizes: list[int] = []
    while batch := list(islice(non_blank, SAMPLE_ROWS)):
        for row in batch:
            columns |= row
        if len(columns) > MAX_COLUMNS:
            raise context.make_error(f"has more than {MAX_COLUMNS:,} different fields")
        if len(sizes) * SAMPLE_ROWS + len(batch) > MAX_ROWS:
            raise context.make_error(f"has more than {MAX_ROWS:,} rows; split it")
        sizes.append(spool.write(marshal.dumps(batch)))

    def iterate_rows() -> Iterator[list[str]]:
        spool.seek(0)
        for size in sizes:
            for row in marshal.loads(spool.read(size)):
                yield [row.get(name, "") for name in columns]

    return Table(list(columns), iterate_rows())


def make_nesting_error(context: ReaderContext) -> InputError:
    """Return the error for a file, named by `context`, that is nested too deeply."""
    return context.make_error(f"is nested more than {MAX_NESTING} levels deep")


def _flatten_records(records: Iterable[Record], context: ReaderContext) -> Iterator[dict[str, str]]:
    char_count = 0
    for record in records:
        row = _flatten_record(record, "", 1, {}, context)
        # Every repost repeats its original's text, so rows can outgrow the file.
        content = "".join(row.values())
        char_count += len(content)
        context.check_expansion(char_count, streamed=True)
        if content.strip():
            yield row


def _flatten_record(
    record: Record, prefix: str, depth: int, row: dict[str, str], context: ReaderContext
) -> dict[str, str]:
    """Objects become dotted names, such as `user.name`; a list stays JSON in one cell."""
    if depth > MAX_NESTING:
        raise make_nesting_error(context)
    for key, value in record.items():
        name = prefix + key
        if type(value) is str and name not in row:
            row[name] = value
            continue
        if isinstance(value, dict):
            _flatten_record(value, f"{name}.", depth + 1, row, context)
            continue
        if isinstance(value, list) and depth + _measure_depth(value) > MAX_NESTING:
            raise make_nesting_error(context)
        while name in row:
            name += "_"
        row[name] = to_cell(value)
    return row


def _measure_depth(items: list[Any]) -> int:
    depth = 1
    while nested := [item for item in items if isinstance(item, list | dict)]:
        items = [inner for c in nested for inner in (c.values() if isinstance(c, dict) else c)]
        depth += 1
    return depth
