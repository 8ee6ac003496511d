"""Every export layout, and the functions that apply them. The first match wins."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from detector.ingest.context import ReaderContext, Table
from detector.ingest.formats.exports import (
    bluesky,
    listening_tools,
    mastodon,
    nodexl,
    reddit,
    stocktwits,
    telegram,
    x,
)
from detector.ingest.formats.exports.adapter import Record, RecordAdapter, Row, TableAdapter
from detector.ingest.schema.headers import make_unique_name, normalise_header

logger = logging.getLogger(__name__)

RECORD_ADAPTERS = (
    *(x.POST, x.V2_PAGE, x.ZEESCHUIMER_ITEM, x.GRAPHQL_PAGE, x.RESTRICTED_POST, x.UNAVAILABLE_POST),
    stocktwits.MESSAGE,
    *(telegram.ACCOUNT, telegram.CHAT, telegram.SERVICE_MESSAGE, telegram.MESSAGE),
    *(bluesky.PAGE, bluesky.ITEM, bluesky.POST, bluesky.UNAVAILABLE_POST),
    *(mastodon.OUTBOX, mastodon.BOOST, mastodon.ACTIVITY, mastodon.STATUS),
    *(reddit.MORE_COMMENTS, reddit.ITEM, reddit.THREAD),
)
TABLE_ADAPTERS = (
    listening_tools.MELTWATER,
    listening_tools.TALKWALKER,
    listening_tools.SPRINKLR,
    listening_tools.TAGS,
    nodexl.EDGES,
    x.TWEXPORTLY,
    mastodon.STATUS_TABLE,
    reddit.TABLE,
)


def adapt_record(record: Record) -> tuple[RecordAdapter, Record] | None:
    """Return the adapter that matches `record` with the row that it makes, which may be empty."""
    for adapter in _match_record_keys(tuple(record)):
        if adapter.condition is None or adapter.condition(record):
            row = {name: select(record) for name, select in adapter.fields.items()}
            if adapter.content:
                row |= adapter.content(record)
            if not row or isinstance(row["text"], str):
                return adapter, row
    return None


def find_table_adapter(headers: Iterable[str]) -> TableAdapter | None:
    """Return the adapter of the flat export that has these `headers`, if there is one."""
    keys = {normalise_header(header) for header in headers if len(str(header)) < 200}
    return next((item for item in TABLE_ADAPTERS if _has_signature(keys, item.signatures)), None)


def adapt_table(table: Table, context: ReaderContext) -> Table:
    """Apply the computed columns and row merging of `table`'s adapter; notes go to `context`."""
    adapter = find_table_adapter(table.columns)
    if adapter is None or not adapter.computed:
        return table
    logger.debug("%s matches the export layout %r", context.name, adapter.signatures[0])
    used_keys: set[str] = set()
    keys = [make_unique_name(normalise_header(name), used_keys) for name in table.columns]
    rows: Iterable[Row] = (dict(zip(keys, cells, strict=True)) for cells in table.rows)
    if adapter.merge_rows:
        rows = adapter.merge_rows(rows, context)
    computed = {normalise_header(name): compute for name, compute in adapter.computed.items()}
    added_columns = [name for name in adapter.computed if normalise_header(name) not in keys]

    def iterate_rows() -> Iterator[Sequence[str]]:
        for row in rows:
            yield list((row | {key: compute(row) for key, compute in computed.items()}).values())

    return Table([*table.columns, *added_columns], iterate_rows())


@lru_cache(maxsize=256)
def _match_record_keys(keys: tuple[str, ...]) -> list[RecordAdapter]:
    key_set = set(keys)
    return [item for item in RECORD_ADAPTERS if _has_signature(key_set, item.signatures)]


def _has_signature(keys: set[str], signatures: Iterable[str]) -> bool:
    return any(keys.issuperset(signature.split()) for signature in signatures)
