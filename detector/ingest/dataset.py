"""Files or pasted text as one table, with the checksums and options that reproduce it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from detector.common.exceptions import InputError
from detector.common.files import compute_sha256
from detector.ingest import ReadOptions, load_table, read_pasted
from detector.ingest.context import ReaderContext
from detector.ingest.formats.plain_text import PasteSplit
from detector.ingest.merging import Part, align_columns, find_repeats
from detector.ingest.schema.columns import Columns, find_columns, find_flag_column, match_column
from detector.ingest.schema.fields import extract_times
from detector.ingest.schema.headers import make_unique_name
from detector.ingest.schema.timestamps import detect_day_first

_OPTIONAL_ROLES = ("author", "time", "label", "id")


@dataclass(frozen=True)
class FileReading:
    """How one file was read: the `options` that were given, and the values that were used."""

    format: str
    options: ReadOptions
    encoding: str | None
    delimiter: str | None
    sheet: str | None
    columns: Columns | None
    day_first: bool | None

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> FileReading:
        """Restore a reading from `saved`, the result of `dataclasses.asdict`."""
        columns = saved["columns"] and Columns(**saved["columns"])
        return cls(**{**saved, "options": ReadOptions(**saved["options"]), "columns": columns})


@dataclass(frozen=True)
class InputDataset:
    """Posts that have been read, with their provenance."""

    table: pd.DataFrame
    inputs: dict[str, str]
    """The SHA-256 of each input, by name. With several, the first column holds each row's."""
    notes: list[str] = field(default_factory=list)
    readings: dict[str, FileReading] = field(default_factory=dict)
    columns: Columns | None = None
    """The roles as they were resolved while reading."""

    def get_columns(self, text: str | None = None) -> Columns:
        """Return each role's column; `text` overrides the text column. May raise InputError."""
        if self.columns is None:
            return find_columns(self.table, text)
        return replace(self.columns, text=match_column(self.table, text or self.columns.text))

    def get_read_options(self) -> ReadOptions | None:
        """Return options with which `load_files` reproduces the table, or None if none do."""
        readings = list(self.readings.values())
        if len(readings) != len(self.inputs) or len({item.options for item in readings}) != 1:
            return None
        reading, *others = readings
        if others:
            # Detection is deterministic, and one file's values may not suit another.
            return reading.options
        return replace(
            reading.options,
            encoding=reading.encoding,
            delimiter=reading.delimiter,
            sheet=reading.sheet,
            day_first=reading.day_first,
        )


class AppendResult(NamedTuple):
    """The result of `append_dataset`. `new_rows` indexes the rows that it added."""

    dataset: InputDataset
    columns: Columns
    new_rows: pd.RangeIndex
    repeat_count: int


def load_files(
    files: Sequence[tuple[str, bytes | Path]], options: ReadOptions | None = None
) -> InputDataset:
    """Read `files`, pairs of name and content, with `options` into one table without repeats."""
    options = options or ReadOptions()
    notes: list[str] = []
    inputs: dict[str, str] = {}
    readings: dict[str, FileReading] = {}
    parts: list[Part] = []
    headers: set[str] = set(_OPTIONAL_ROLES) if len(files) > 1 else set()
    for name, content in files:
        context = ReaderContext(name, options, notes.append)
        table = load_table(content, context)
        headers.update(table.columns)
        columns = _resolve_columns(table, context, is_only_file=len(files) == 1)
        day_first = _resolve_day_first(table, columns, options.day_first)
        checksum = compute_sha256(content)
        if columns:
            parts.append(Part(table, columns, day_first, checksum in inputs.values()))
        name = make_unique_name(name, set(inputs))
        inputs[name] = checksum
        used = (context.encoding, context.delimiter, context.sheet)
        readings[name] = FileReading(context.format, options, *used, columns, day_first)
    for role in _OPTIONAL_ROLES:
        if name := getattr(options, f"{role}_column"):
            match_column(pd.DataFrame(columns=sorted(headers)), name, role)
    if not parts:
        return InputDataset(table, inputs, notes, readings)

    repeats = find_repeats(parts)
    notes += _describe_repeats(sum(int(mask.sum()) for mask in repeats))
    if len(parts) == 1:
        table = table[~repeats[0]].reset_index(drop=True) if repeats[0].any() else table
        return InputDataset(table, inputs, notes, readings, columns)
    roles = [role for role in _OPTIONAL_ROLES if any(getattr(p.columns, role) for p in parts)]
    columns = Columns("text", **{role: role for role in roles})
    day_first = next((part.day_first for part in parts if part.day_first is not None), None)
    tables = [
        align_columns(part, columns, day_first)[~mask]
        for part, mask in zip(parts, repeats, strict=True)
    ]
    origins = [name for name, table in zip(inputs, tables, strict=True) for _ in table.index]
    return InputDataset(_concatenate(tables, origins), inputs, notes, readings, columns)


def append_dataset(
    existing: InputDataset, columns: Columns, addition: InputDataset, day_first: bool | None = None
) -> AppendResult:
    """Append the posts of `addition` that `existing` lacks; existing rows keep index and cells.

    `columns` and `day_first` are the current settings of `existing`.
    """
    old_table, old_origins = _split_origins(existing, columns)
    new_columns = addition.get_columns()
    new_table, new_origins = _split_origins(addition, new_columns)
    day_first = _resolve_day_first(old_table, columns, day_first)
    given_order = next((item.options.day_first for item in addition.readings.values()), None)
    new_part = Part(
        new_table,
        new_columns,
        _resolve_day_first(new_table, new_columns, given_order),
        set(addition.inputs.values()) <= set(existing.inputs.values()),
    )
    is_repeat = find_repeats([Part(old_table, columns, day_first), new_part])[1]

    used_names = set(existing.table.columns)
    for role in _OPTIONAL_ROLES:
        if getattr(new_columns, role) and not getattr(columns, role):
            columns = replace(columns, **{role: make_unique_name(role, used_names)})
    used_names = set(existing.inputs)
    names = {name: make_unique_name(name, used_names) for name in addition.inputs}
    table = _concatenate(
        [old_table, align_columns(new_part, columns, day_first)[~is_repeat]],
        [*old_origins, *new_origins[~is_repeat].map(names)],
    )
    repeat_count = int(is_repeat.sum())
    dataset = InputDataset(
        table,
        existing.inputs | {names[name]: value for name, value in addition.inputs.items()},
        existing.notes + addition.notes + _describe_repeats(repeat_count),
        existing.readings | {names[name]: value for name, value in addition.readings.items()},
        columns,
    )
    return AppendResult(dataset, columns, pd.RangeIndex(len(old_table), len(table)), repeat_count)


def load_pasted_text(text: str, split: PasteSplit = "auto") -> InputDataset:
    """Read pasted `text`, divided into posts as `split` says (see `read_pasted`)."""
    table = read_pasted(text, split)
    notes = []
    if split == "auto" and (multiline_count := table["text"].str.contains("\n").sum()):
        notes.append(
            f"Blank lines were read as separating posts. Posts of several lines: {multiline_count}."
        )
    return InputDataset(table, {"pasted text": compute_sha256(text.encode())}, notes)


def _resolve_columns(
    table: pd.DataFrame, context: ReaderContext, is_only_file: bool
) -> Columns | None:
    """Apply the options that name a column of `table`; None if the user must choose the text."""
    overrides: dict[str, Any] = {}
    for role in ("text", *_OPTIONAL_ROLES):
        name = getattr(context.options, f"{role}_column")
        # Among several files, each option applies to those that have the column.
        with suppress(InputError):
            if name is not None:
                overrides[role] = match_column(table, name) if name else None
    text = overrides.pop("text", None)
    if not text and (is_only_file or context.options.text_column != "text"):
        text = context.options.text_column or None
    try:
        columns = replace(find_columns(table, text), **overrides)
    except InputError as error:
        if is_only_file and not text:
            return None
        raise InputError(f"{context.name}: {error}") from error
    if "label" not in overrides and not columns.label and (name := find_flag_column(table)):
        context.emit_note(
            f"the column {name!r} holds flags such as 0 and 1, which may mean sentiment, so it "
            "was not read as authorship; if 1 means AI, choose it as the label (--label-column)"
        )
    return columns


def _resolve_day_first(
    table: pd.DataFrame, columns: Columns | None, given: bool | None
) -> bool | None:
    if given is None and columns:
        with suppress(InputError):
            return detect_day_first(extract_times(table, columns))
    return given


def _split_origins(dataset: InputDataset, columns: Columns) -> tuple[pd.DataFrame, pd.Series]:
    """Return the table without its column of file names, and those names."""
    table = dataset.table
    if len(dataset.inputs) == 1:
        return table, pd.Series(next(iter(dataset.inputs)), index=table.index)
    is_role = table.columns[0] in asdict(columns).values()
    return table if is_role else table.iloc[:, 1:], table.iloc[:, 0]


def _concatenate(tables: Sequence[pd.DataFrame], origins: Sequence[str]) -> pd.DataFrame:
    table = pd.concat(tables, ignore_index=True).fillna("")
    table.insert(0, make_unique_name("file", set(table.columns)), pd.Series(origins, dtype="str"))
    return table


def _describe_repeats(repeat_count: int) -> list[str]:
    return [f"Repeated posts were removed: {repeat_count:,}."] if repeat_count else []
