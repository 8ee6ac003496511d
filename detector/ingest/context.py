"""The options, state and result type that all readers share."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

from detector.common.exceptions import InputError
from detector.ingest.schema import limits

_MAX_ROW_NOTES = 100


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for what is otherwise detected. An empty column name means that there is none."""

    text_column: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | int | None = None
    author_column: str | None = None
    time_column: str | None = None
    label_column: str | None = None
    id_column: str | None = None
    day_first: bool | None = None


class Table(NamedTuple):
    """Unique column names, and rows with one string for each column."""

    columns: Sequence[str]
    rows: Iterator[Sequence[str]]


class ReaderContext:
    """The state of one pass over the file `name`, read with `options`; notes go to `on_note`."""

    def __init__(self, name: str, options: ReadOptions, on_note: Callable[[str], None]) -> None:
        self.name = name
        self.options = options
        self.suffix = PurePath(name).suffix.lower()
        self.resources = ExitStack()
        self.file_bytes = 0
        self.table_bytes = 0
        # The readers record the values that they use.
        self.format = ""
        self.encoding: str | None = None
        self.delimiter: str | None = None
        self.sheet: str | None = None
        self._on_note = on_note
        self._bad_row_count = 0
        self._first_bad_row = ""
        self._skipped_counts: Counter[str] = Counter()

    def make_error(self, predicate: str) -> InputError:
        """Return an error whose message is the file's name followed by `predicate`."""
        return InputError(f"{self.name or 'The input'} {predicate}.")

    def emit_note(self, message: str) -> None:
        """Pass `message` to `on_note`, prefixed with the file's name."""
        self._on_note(f"{self.name or 'Input'}: {message}.")

    def report_bad_row(self, message: str) -> None:
        """Emit `message` as a note; beyond the first 100, only count it."""
        self._bad_row_count += 1
        self._first_bad_row = self._first_bad_row or message
        if self._bad_row_count <= _MAX_ROW_NOTES:
            self.emit_note(message)

    def count_skipped(self, description: str, count: int = 1) -> None:
        """Add `count` entries that are not posts to the total reported under `description`."""
        self._skipped_counts[description] += count

    @property
    def max_expanded_bytes(self) -> int:
        """The size that the file may reach when it is decompressed or parsed."""
        return max(limits.MIN_EXPANSION_BYTES, limits.MAX_EXPANSION_RATIO * self.file_bytes)

    @property
    def max_loaded_bytes(self) -> int:
        """`max_expanded_bytes`, for data that is held at once in memory or a temporary file."""
        return min(self.max_expanded_bytes, limits.MAX_UNPACKED_BYTES)

    def check_expansion(self, byte_count: int, streamed: bool = False) -> None:
        """Raise InputError if `byte_count` is too large, to hold at once unless `streamed`."""
        limit = self.max_expanded_bytes if streamed else self.max_loaded_bytes
        if byte_count > limit:
            raise self.make_error(
                f"unpacks to more than {limit / 1e6:,.0f} MB, the limit for its size"
            )

    def finish_reading(self, row_count: int) -> None:
        """Emit the totals, or raise InputError if `row_count` is 0."""
        if not row_count:
            cause = f" that can be read: {self._first_bad_row}" if self._bad_row_count else ""
            raise self.make_error(f"has no posts{cause}")
        if (unlisted_count := self._bad_row_count - _MAX_ROW_NOTES) > 0:
            self.emit_note(f"{unlisted_count:,} more bad rows are not listed")
        for description, count in (+self._skipped_counts).items():
            self.emit_note(f"{description} were skipped: {count:,}")
