"""Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from detector.ingest.cells import to_cell
from detector.ingest.context import ReaderContext, Table
from detector.ingest.formats import envelopes, records
from detector.ingest.formats.input_file import InputFile
from detector.ingest.schema.columns import SAMPLE_ROWS
from detector.ingest.schema.headers import make_unique_name
from detector.ingest.schema.limits import (
    BYTES_PER_CELL,
    MAX_COLUMNS,
    MAX_EXPANSION_RATIO,
    MAX_FILE_BYTES,
    MAX_ROWS,
)

_MIN_BATCH_BYTES = 20 * 10**6


def is_parquet(source: InputFile) -> bool:
    """Return whether `source` starts like Parquet, or is a non-empty file named as Parquet."""
    return source.magic.startswith(b"PAR1") or (
        bool(source.magic) and source.context.suffix == ".parquet"
    )


def read_parquet(source: InputFile) -> Table:
    """Read `source` in batches. Struct columns are read as JSON objects would be."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    context = source.context
    with _translate_parquet_errors(context):
        metadata = pq.read_metadata(source.file)
        leaves = [metadata.schema.column(index) for index in range(metadata.num_columns)]
        parquet = pq.ParquetFile(
            source.file,
            metadata=metadata,
            # One row of lists may repeat a string without limit, so it is measured encoded.
            read_dictionary=[leaf.path for leaf in leaves if leaf.max_repetition_level],
            # Without a buffer size, a whole row group is held in memory.
            buffer_size=1 << 20,
            pre_buffer=False,
        )
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        chunks = [[group.column(index) for index in range(len(leaves))] for group in groups]
        sizes = [sum(chunk.total_uncompressed_size for chunk in group) for group in chunks]
        value_count = sum(chunk.num_values for group in chunks for chunk in group)
        # pandas stores an unnamed index under this name.
        fields = {
            index: field
            for index, field in enumerate(parquet.schema_arrow)
            if not field.name.startswith("__index_level_")
        }
    if metadata.num_rows > MAX_ROWS or len(fields) > MAX_COLUMNS or sum(sizes) > MAX_FILE_BYTES:
        raise context.make_error(
            f"is over the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns or "
            f"{MAX_FILE_BYTES / 1e9:g} GB unpacked; split it"
        )
    context.check_expansion(max(sum(sizes), BYTES_PER_CELL * value_count), streamed=True)
    # Dictionary encoding lets every row repeat a value as large as its row group.
    batch_bytes = max(_MIN_BATCH_BYTES, MAX_EXPANSION_RATIO * context.file_bytes)
    batch_size = max(1, min(SAMPLE_ROWS, batch_bytes // max([1, *sizes])))
    used_names: set[str] = set()
    columns = [make_unique_name(field.name, used_names) for field in fields.values()]

    def iterate_values() -> Iterator[tuple[object, ...]]:
        byte_count = 0
        with _translate_parquet_errors(context):
            for batch in parquet.iter_batches(batch_size=batch_size, use_threads=False):
                byte_count += sum(map(_measure_decoded_bytes, batch.columns))
                context.check_expansion(byte_count, streamed=True)
                yield from zip(*(batch[index].to_pylist() for index in fields), strict=True)

    if any(pa.types.is_struct(field.type) for field in fields.values()):
        nested = (
            record
            for number, values in enumerate(iterate_values(), start=1)
            for record in envelopes.unwrap_records(
                dict(zip(columns, values, strict=True)), f"row {number}", context
            )
        )
        return records.read_records(nested, context)
    rows = ([to_cell(value) for value in values] for values in iterate_values())
    return Table(columns, (row for row in rows if any(map(str.strip, row))))


def _measure_decoded_bytes(array: Any) -> int:
    """Return the size of the Arrow `array` once its dictionaries are decoded."""
    import pyarrow as pa

    if pa.types.is_dictionary(array.type):
        import pyarrow.compute as pc

        lengths = pc.binary_length(array.dictionary.cast(pa.large_binary()))
        return int(pc.sum(lengths.take(array.indices)).as_py() or 0)
    if pa.types.is_struct(array.type):
        return sum(map(_measure_decoded_bytes, array.flatten()))
    if pa.types.is_nested(array.type):
        return _measure_decoded_bytes(array.values)
    return int(array.get_total_buffer_size())


@contextmanager
def _translate_parquet_errors(context: ReaderContext) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OSError, OverflowError, ValueError) as error:
        raise context.make_error("is not a whole Parquet file: it is cut off or damaged") from error
