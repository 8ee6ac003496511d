"""The two kinds of export adapter, and the path selectors that their declarations use."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from detector.ingest.context import ReaderContext

type Record = dict[str, Any]
type Row = dict[str, str]
"""A row's cells by normalised header."""


@dataclass(frozen=True)
class RecordAdapter:
    """The layout of one kind of JSON object: a post, a container of posts, or neither."""

    signatures: tuple[str, ...]
    """An object matches if it has all the space-separated keys of one signature."""
    condition: Callable[[Record], object] | None = None
    """A further test, for layouts whose keys are common."""
    fields: Mapping[str, Callable[[Record], object]] = field(default_factory=dict)
    """The selector of each column of a post's row. An object with no `text` does not match."""
    content: Callable[[Record], Record] | None = None
    """Computes further columns together, where they depend on one another."""
    children: Callable[[Record], Iterable[object]] | None = None
    """Selects the nested objects to read in turn."""
    skipped_as: str = ""
    """For objects that are not posts, their description in the note that counts them."""


@dataclass(frozen=True)
class TableAdapter:
    """The layout of one flat export. Headers are normalised, as in `normalise_header`."""

    signatures: tuple[str, ...]
    """A table matches if it has all the space-separated headers of one signature."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """The space-separated headers, best first, for each field of `Columns`."""
    computed: Mapping[str, Callable[[Row], str]] = field(default_factory=dict)
    """Columns to compute. Each replaces the column of its name, or is appended."""
    merge_rows: Callable[[Iterable[Row], ReaderContext], Iterable[Row]] | None = None
    """Reduces the rows to one for each post."""


def select_first(paths: str) -> Callable[[Record], Any]:
    """Build a selector of the first non-empty scalar at the space-separated, dotted `paths`.

    The selector returns "" if it finds only empty strings, and None if it finds nothing.
    """
    key_lists = [path.split(".") for path in paths.split()]

    def select_value(record: Record) -> Any:
        result = None
        for keys in key_lists:
            if keys[0] in record:
                value: Any = record
                for key in keys:
                    value = value.get(key) if isinstance(value, dict) else None
                if value == "":
                    result = value
                elif value is not None and not isinstance(value, (dict, list)):
                    return value
        return result

    return select_value


def select_all(paths: str) -> Callable[[Record], list[Any]]:
    """Build a selector of all non-empty values at `paths`, in which `*` is each item of a list."""
    key_lists = [path.split(".") for path in paths.split()]

    def select_values(record: Record) -> list[Any]:
        results: list[Any] = []
        for first_key, *keys in key_lists:
            if value := record.get(first_key):
                values = [value]
                for key in keys:
                    if key == "*":
                        values = [item for v in values if isinstance(v, list) for item in v if item]
                    else:
                        values = [v[key] for v in values if isinstance(v, dict) and v.get(key)]
                    if not values:
                        break
                results += values
        return results

    return select_values


def select_objects(paths: str) -> Callable[[Record], list[Record]]:
    """Build a selector of the JSON objects among the values that `select_all(paths)` selects."""
    select_values = select_all(paths)
    return lambda record: [value for value in select_values(record) if isinstance(value, dict)]


def select_joined(paths: str) -> Callable[[Record], str]:
    """Build a selector of the distinct strings at `paths`, joined with spaces."""
    select_values = select_all(paths)
    return lambda record: " ".join(
        dict.fromkeys(value for value in select_values(record) if isinstance(value, str))
    )
