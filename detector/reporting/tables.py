"""The one writer of tables, for the command and the app's downloads."""

import codecs
import io
import json
from collections.abc import Callable, Iterable
from itertools import chain
from typing import BinaryIO

import pandas as pd

from detector.common.csv_encoding import encode_csv
from detector.common.exceptions import InputError
from detector.reporting.spreadsheets import encode_excel

type TableWriter = Callable[[Iterable[pd.DataFrame], BinaryIO], None]


def _write_csv(chunks: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    for index, chunk in enumerate(chunks):
        file.write(encode_csv(chunk, header=index == 0))


def _write_excel(chunks: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    file.write(encode_excel(pd.concat(chunks)))


def _write_json_lines(chunks: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    # Not `DataFrame.to_json`, which rounds floats.
    for chunk in chunks:
        records = chunk.astype(object).where(chunk.notna(), None).to_dict("records")
        lines = (json.dumps(record, default=str) + "\n" for record in records)
        file.write("".join(lines).encode())


def _write_parquet(chunks: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    tables = (pa.Table.from_pandas(chunk, preserve_index=False) for chunk in chunks)
    first_table = next(tables)
    with ParquetWriter(file, first_table.schema) as writer:
        for table in chain([first_table], tables):
            writer.write_table(table.cast(first_table.schema))


_WRITERS: dict[str, TableWriter] = {
    ".csv": _write_csv,
    ".xlsx": _write_excel,
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
    ".parquet": _write_parquet,
}
# CSV under one of these extensions would not open.
_UNSUPPORTED_SUFFIXES = {".json", ".tsv", ".xls", ".ods", ".zip", ".gz", ".bz2", ".xz", ".zst"}


def get_table_writer(suffix: str) -> TableWriter:
    """Return the writer for the file extension `suffix`; CSV if it names no format."""
    if suffix.lower() in _UNSUPPORTED_SUFFIXES:
        raise InputError(f"Cannot write a {suffix} file. Use one of {', '.join(_WRITERS)}.")
    return _WRITERS.get(suffix.lower(), _write_csv)


def encode_table(table: pd.DataFrame, suffix: str) -> bytes:
    """Return `table` as a download in the format of the file extension `suffix`.

    CSV starts with a byte-order mark, without which Excel assumes the system's code page.
    """
    file, write_table = io.BytesIO(), get_table_writer(suffix)
    if write_table is _write_csv:
        file.write(codecs.BOM_UTF8)
    write_table([table], file)
    return file.getvalue()
