"""A file of prices over time, for laying over a timeline."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd

from detector.ingest import ReadOptions, load_table
from detector.ingest.context import ReaderContext
from detector.ingest.schema.columns import Columns
from detector.ingest.schema.fields import extract_times
from detector.ingest.schema.headers import match_headers, split_names
from detector.ingest.schema.timestamps import parse_timestamps

_TIME_HEADERS = split_names("datetime timestamp date time closetime timeclose opentime snappedat")
_PRICE_HEADERS = split_names("close closelast closeusd adjclose price priceusd last")
_GROUPED_NUMBER = r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?"


def read_prices(
    name: str,
    content: bytes,
    day_first: bool | None = None,
    on_note: Callable[[str], None] = warnings.warn,
) -> pd.Series[float]:
    """Return the prices in `content`, the file `name`, indexed by UTC time in ascending order.

    `day_first` gives the order of an ambiguous date. `on_note` is told of rows that are skipped.
    Raises InputError if the file has no time column, no price column or no readable row.
    """
    context = ReaderContext(name, ReadOptions(), on_note)
    table = load_table(content, context)
    columns = []
    for role, headers, examples in (
        ("time", _TIME_HEADERS, "time, date or timestamp"),
        ("price", _PRICE_HEADERS, "close or price"),
    ):
        if not (matches := match_headers(table.columns, headers)):
            raise context.make_error(f"has no {role} column. Name one {examples}")
        columns.append(matches[0])
    time_column, price_column = columns
    cells = extract_times(table, Columns(price_column, time=time_column))
    times = parse_timestamps(cells, day_first, lambda _: None)
    prices = _parse_numbers(table[price_column])
    is_valid = times.notna() & np.isfinite(prices)
    if not is_valid.any():
        raise context.make_error(
            f"has no row with both a time in {time_column!r} and a number in {price_column!r}"
        )
    if skipped_count := int((~is_valid).sum()):
        context.emit_note(f"rows without a readable time or price were skipped: {skipped_count:,}")
    dated: pd.Series[float] = prices[is_valid].set_axis(pd.DatetimeIndex(times[is_valid]))
    return dated.sort_index(kind="stable")


def _parse_numbers(cells: pd.Series[str]) -> pd.Series[float]:
    """Parse `cells`, ignoring currency signs. The whole column decides what a comma means."""
    cells = cells.str.replace("[\\s\u00a0\u202f$€£¥]", "", regex=True)
    with_comma = cells[cells.str.fullmatch(r"[\d.]*,[\d.,]*")]
    if with_comma.str.fullmatch(_GROUPED_NUMBER).all():
        cells = cells.str.replace(",", "")
    else:
        cells = cells.str.replace(".", "").str.replace(",", ".")
    return pd.to_numeric(cells, errors="coerce").astype(float)
