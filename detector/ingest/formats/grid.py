"""Rows of cells from CSV or a sheet: detect the header, and align the other rows with it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

from detector.ingest.context import ReaderContext, Table
from detector.ingest.formats.exports.registry import find_table_adapter
from detector.ingest.schema.columns import (
    KNOWN_NAMES,
    SAMPLE_ROWS,
    TEXT_NAMES,
    count_prose_words,
    is_date_like,
)
from detector.ingest.schema.headers import make_unique_name, normalise_header
from detector.ingest.schema.limits import MAX_COLUMNS

HEADER_SEARCH_ROWS = 30

Row = Sequence[str]


def read_grid(numbered_rows: Iterable[tuple[int, Row]], context: ReaderContext, unit: str) -> Table:
    """Build a table of `numbered_rows`. Notes to `context` call each a `unit`: line or row."""
    non_blank = ((number, row) for number, row in numbered_rows if any(map(str.strip, row)))
    head = list(islice(non_blank, SAMPLE_ROWS))
    if not head:
        return Table([], iter(()))
    index = find_header([row for _, row in head], context)
    if index is None:
        context.emit_note("no header was found, so the first row is read as a post")
        cell_count = compute_modal_width([row for _, row in head], get_width=len)
        header: Row = [""] * cell_count if cell_count > 1 else ["text"]
    else:
        if index:
            context.emit_note(
                f"the header is in {unit} {head[index][0]}; what is above was skipped"
            )
        header, head = head[index][1], head[index + 1 :]
    # Spreadsheets pad rows with empty cells that have no header.
    width = max([_get_row_width(header), *(_get_row_width(row[: len(header)]) for _, row in head)])
    if width > MAX_COLUMNS:
        raise context.make_error(f"has more than {MAX_COLUMNS:,} columns")
    used_names: set[str] = set()
    columns = [
        make_unique_name(name.strip() or f"column_{number}", used_names)
        for number, name in enumerate(header[:width], start=1)
    ]
    return Table(columns, _align_rows(chain(head, non_blank), header, width, context, unit))


def find_header(rows: Sequence[Row], context: ReaderContext) -> int | None:
    """Return the index of the header in the non-blank `rows`, given the options in `context`."""
    width = compute_modal_width(rows)
    top = rows[: HEADER_SEARCH_ROWS if width > 1 else min(6, len(rows) // 2 + 1)]
    for index, row in enumerate(rows[:HEADER_SEARCH_ROWS]):
        if find_table_adapter(row):
            return index
    wide = [index for index, row in enumerate(top) if _get_row_width(row) >= min(width, 2)]
    named: dict[int, int] = {}
    data_above = False
    for index in wide:
        row = top[index]
        known_count = count_known_headers(row)
        # A data row may hold the word "text" too, as the value of a `type` column.
        plausible = index == 0 or (not is_data_row(row) and (known_count > 1 or not data_above))
        # In a single column, a title precedes the header; several posts do not.
        if width == 1 and sum(count_prose_words(above[0]) > 4 for above in top[:index]) > 1:
            break
        if has_text_header(row, context) and plausible:
            named[index] = known_count
        data_above = data_above or (width > 1 and _get_row_width(row) == width and is_data_row(row))
    if named:
        return max(named, key=lambda index: named[index])
    first = next((index for index in wide if _get_row_width(top[index]) >= width), 0)
    # Headers can be missing on the right, but a title fills one cell.
    for index in wide:
        if index < first and not is_data_row(top[index]) and is_data_row(top[first]):
            first = index
    numbered = [cell for cell in top[first] if cell] == [str(n) for n in range(len(top[first]))]
    single_post = width == 1 and count_prose_words(top[first][0]) > 1
    return first if numbered or not (is_data_row(top[first]) or single_post) else None


def has_text_header(row: Row, context: ReaderContext) -> bool:
    """Return whether `row` holds a known text header, or the one that `context` requests."""
    requested = context.options.text_column
    names = (*TEXT_NAMES, normalise_header(requested)) if requested else TEXT_NAMES
    return any(
        cell.strip() == requested
        or (normalise_header(cell) in names and re.fullmatch(r"\w[\w ./-]*(?<!\.)", cell.strip()))
        for cell in row
        if len(cell) < 200
    )


def count_known_headers(row: Row) -> int:
    """Count the cells of `row` that are a known header of any role."""
    return sum(normalise_header(cell) in KNOWN_NAMES for cell in row if len(cell) < 200)


def is_data_row(row: Row) -> bool:
    """Return whether `row` holds a number, a date or a sentence, which a header does not."""
    return any(
        re.fullmatch(r"[-+]?\d[\d.,]*", cell.strip())
        or is_date_like(cell)
        or count_prose_words(cell) > 4
        for cell in row
    )


def _get_row_width(row: Row) -> int:
    return next((end for end in range(len(row), 0, -1) if row[end - 1].strip()), 0)


def compute_modal_width(
    rows: Sequence[Row], get_width: Callable[[Row], int] = _get_row_width
) -> int:
    """Return the most frequent result of `get_width` over `rows`."""
    counts = Counter(map(get_width, rows))
    return max(counts, key=lambda width: (counts[width], width))


def _align_rows(
    rows: Iterable[tuple[int, Row]], header: Row, width: int, context: ReaderContext, unit: str
) -> Iterator[Row]:
    for number, row in rows:
        if row == header and width > 1:
            context.report_bad_row(f"{unit} {number} repeats the header and was skipped")
        elif len(row) == width:
            yield row
        elif len(row) < width:
            context.report_bad_row(
                f"{unit} {number} has {len(row)} of {width} cells; the rest were left empty"
            )
            yield [*row, *[""] * (width - len(row))]
        elif _get_row_width(row) <= width:
            yield row[:width]
        else:
            context.report_bad_row(
                f"{unit} {number} has {_get_row_width(row)} cells "
                f"for {width} columns and was skipped"
            )
