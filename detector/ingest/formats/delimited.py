"""CSV, TSV and other delimited text."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from detector.common.exceptions import InputError
from detector.ingest.context import ReaderContext, Table
from detector.ingest.formats import grid
from detector.ingest.formats.exports.registry import find_table_adapter
from detector.ingest.formats.input_file import InputFile
from detector.ingest.formats.plain_text import CODE_FENCE
from detector.ingest.schema.limits import MAX_COLUMNS, MAX_LINE_CHARS, MAX_ROW_CELLS

_DELIMITERS = ",\t;|"
_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
# Excel's way of declaring the delimiter.
_SEPARATOR_DECLARATION = re.compile(r'"?sep=([^"\r\n])"?\s*?[\r\n]')
# No file contains this, so a single column keeps its unquoted commas.
_SINGLE_COLUMN_DELIMITER = "\uffff"
# Keeps the time linear when every line opens a quote that runs to the end.
_MAX_LINES_REREAD = 500_000
_MAX_ROW_LINES = 200_000
# One word, or a few that start with a capital; not the fragment of a sentence.
_HEADER_CELL = re.compile(r"\s*+([^\s$]*|[^\Wa-z\d][^\s$]*( [^\s$]+){1,3})\s*")

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))


def is_delimited(source: InputFile) -> bool:
    """Return whether the text of `source` is a table, and not one post a line."""
    return _detect_delimiter(source) is not None


def _detect_delimiter(source: InputFile) -> str | None:
    head, context = source.head, source.context
    if given := context.options.delimiter:
        given = "\t" if given.lower() in ("\\t", "tab") else given
        if len(given) != 1 or given in '"\r\n':
            raise InputError(f"--delimiter takes one character or 'tab', not {given!r}.")
        return given
    if declared := _SEPARATOR_DECLARATION.match(head):
        return declared[1]

    named_as_table = context.suffix in _SUFFIXES
    ranks = {delimiter: _rank_delimiter(head, delimiter, context) for delimiter in _DELIMITERS}
    best = max(ranks, key=lambda delimiter: ranks[delimiter])
    named, uniformity, _ = ranks[best]
    rows = _parse_head_rows(head, best)
    index = grid.find_header(rows, context) if rows else None
    if named:
        header = rows[index or 0]
        # One known word beside a comma could still be a post: "Look at this, tweet".
        is_table = grid.count_known_headers(header) > 1 or (
            uniformity >= 0.5 and not grid.is_data_row(header)
        )
        if named_as_table or is_table or find_table_adapter(header):
            return best
    top = _parse_head_rows(head, _SINGLE_COLUMN_DELIMITER)
    if any(grid.has_text_header(row, context) for row in top[: 6 if named_as_table else 1]):
        return _SINGLE_COLUMN_DELIMITER
    # In a sentence a space follows the comma; in a table it seldom does.
    is_unspaced = re.search(rf"{re.escape(best)}(?! |\d{{3}}\b)|\D{re.escape(best)}\d", head)
    if is_unspaced and uniformity >= 0.5:
        has_header = (
            len(rows) > 1 and index is not None and all(map(_HEADER_CELL.fullmatch, rows[index]))
        )
        if named_as_table or (uniformity >= 0.7 and has_header and f"{best} " not in top[0][0]):
            return best
    return _SINGLE_COLUMN_DELIMITER if named_as_table else None


def _parse_head_rows(head: str, delimiter: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter)
    return list(islice((row[:MAX_ROW_CELLS] for row in rows if "".join(row).strip()), 100))


def _rank_delimiter(head: str, delimiter: str, context: ReaderContext) -> tuple[bool, float, int]:
    """Rank a delimiter: it splits out a text header, gives even rows, gives many columns."""
    rows = _parse_head_rows(head, delimiter)
    split = [row for row in rows if len(row) > 1]
    if not split:
        return False, 0, 0
    index = grid.find_header(rows, context) or 0
    header, body = rows[index], rows[index:]
    named = len(header) > 1 and bool(
        grid.has_text_header(header, context) or find_table_adapter(header)
    )
    width = len(header) if named else grid.compute_modal_width(split, get_width=len)
    return named, sum(len(row) == width for row in body) / len(body), width


def read_delimited(source: InputFile) -> Table:
    """Read `source`, which `is_delimited` has recognised, and record its delimiter."""
    context = source.context
    delimiter = _detect_delimiter(source) or _SINGLE_COLUMN_DELIMITER
    context.delimiter = None if delimiter == _SINGLE_COLUMN_DELIMITER else delimiter
    rows = _parse_head_rows(source.head, delimiter) or [[]]
    header = rows[grid.find_header(rows, context) or 0]
    # `id, text` was typed with a space after each comma, and so were its rows.
    is_spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    return grid.read_grid(_parse_rows(source, delimiter, is_spaced, len(header)), context, "line")


def _parse_rows(
    source: InputFile, delimiter: str, is_spaced: bool, width: int
) -> Iterator[tuple[int, list[str]]]:
    """Parse strictly, so that a stray quote affects one line and not all the following ones."""
    context, lines = source.context, source.iterate_lines()
    pending_lines: deque[str] = deque()
    row_lines: list[str] = []
    is_exhausted = False

    def feed_lines() -> Iterator[str]:
        nonlocal is_exhausted
        is_exhausted, char_count = False, 0
        while (line := pending_lines.popleft() if pending_lines else next(lines, None)) is not None:
            char_count = len(line) + (char_count if row_lines else 0)
            row_lines.append(line)
            if char_count > MAX_LINE_CHARS or len(row_lines) > _MAX_ROW_LINES:
                raise csv.Error("row too long")
            yield line
        is_exhausted = True

    number = 1
    is_previous_row_full = False
    reread_count = 0
    while True:
        try:
            for row in csv.reader(
                feed_lines(), delimiter=delimiter, skipinitialspace=is_spaced, strict=True
            ):
                if len(row) > MAX_ROW_CELLS:
                    raise context.make_error(
                        f"has {len(row):,} cells in line {number}; "
                        f"the limit is {MAX_COLUMNS:,} columns"
                    )
                is_short = is_previous_row_full and 1 < len(row) < width
                if is_short and not row_lines[-1].endswith(("\n", "\r")):
                    raise _make_truncation_error(number, context)
                is_declaration = number == 1 and _SEPARATOR_DECLARATION.match(row_lines[0])
                if not (is_declaration or CODE_FENCE.fullmatch(row_lines[0])):
                    yield number, row
                    is_previous_row_full = len(row) == width
                number += len(row_lines)
                row_lines.clear()
            return
        except csv.Error as error:
            line, *following = row_lines
            if is_exhausted and all(later.count(delimiter) < width - 1 for later in following):
                raise _make_truncation_error(number, context) from error
        reread_count += len(following)
        if reread_count > _MAX_LINES_REREAD + 10 * number:
            raise context.make_error(f"has unclosed quotes throughout, as in line {number}")
        cells = line.rstrip("\r\n").split(delimiter, width)
        if len(cells) == width:
            context.report_bad_row(f"line {number} has a stray quote and was read as it stands")
            yield number, cells
        else:
            context.report_bad_row(f"line {number} has a stray quote and was skipped")
        number += 1
        pending_lines.extendleft(reversed(following))
        row_lines.clear()


def _make_truncation_error(number: int, context: ReaderContext) -> InputError:
    return context.make_error(
        f"is cut off in the row at line {number}; export it again, or delete that row"
    )
