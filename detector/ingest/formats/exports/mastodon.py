"""Mastodon: an archive's `outbox.json`, and the API's statuses. Their content is HTML."""

import re

from detector.ingest.formats.exports.adapter import (
    Record,
    RecordAdapter,
    TableAdapter,
    select_first,
    select_joined,
    select_objects,
)
from detector.ingest.markup import convert_html_to_text

_ACTOR_URL = re.compile(r"https?://([^/]+)/(?:users/|@)([^/]+)/?")
_select_actor = select_first("actor object.attributedTo")
_select_content = select_first("object.content reblog.content content")


def _extract_text(record: Record) -> str | None:
    content = _select_content(record)
    return convert_html_to_text(content) if isinstance(content, str) else None


def _extract_handle(activity: Record) -> str:
    actor = str(_select_actor(activity) or "")
    return match.expand(r"\2@\1") if (match := _ACTOR_URL.fullmatch(actor)) else actor


OUTBOX = RecordAdapter(signatures=("orderedItems",), children=select_objects("orderedItems.*"))
BOOST = RecordAdapter(
    signatures=("type actor object",),
    condition=lambda activity: activity["type"] == "Announce",
    skipped_as="boosts, which hold no text,",
)
ACTIVITY = RecordAdapter(
    signatures=("type actor object",),
    fields={
        "id": select_first("object.id id"),
        "author": _extract_handle,
        "time": select_first("object.published published"),
        "text": _extract_text,
    },
)
STATUS = RecordAdapter(
    signatures=("id created_at account content",),
    condition=select_first("account.acct"),
    fields={
        "id": select_first("uri id"),
        "author": select_first("account.acct"),
        "time": select_first("created_at"),
        "language": select_first("language"),
        "likes": select_first("favourites_count"),
        "reposts": select_first("reblogs_count"),
        "is_repost": lambda status: bool(status.get("reblog")),
        "repost_of": select_first("reblog.account.acct"),
        "links": select_joined("card.url reblog.card.url"),
        "text": _extract_text,
    },
)
STATUS_TABLE = TableAdapter(
    signatures=("content spoilertext", "content reblogscount", "content favouritescount"),
    roles={"text": "text", "author": "accountacct acct accountusername"},
    computed={"text": lambda row: convert_html_to_text(row["content"])},
)
