"""The StockTwits API."""

from detector.ingest.formats.exports.adapter import RecordAdapter, select_first, select_joined

_select_original_author = select_first("reshare_message.message.user.username")

MESSAGE = RecordAdapter(
    signatures=tuple(
        f"id body created_at user {key}" for key in ("symbols", "entities", "mentioned_users")
    ),
    fields={
        "id": select_first("id"),
        "author": select_first("user.username user"),
        "time": select_first("created_at"),
        "likes": select_first("likes.total"),
        "reposts": select_first("reshares.reshared_count"),
        "symbols": select_joined("symbols.*.symbol"),
        "sentiment": select_first("entities.sentiment.basic"),
        # A reshare with a body of its own is a quote, which its author wrote.
        "is_repost": lambda message: bool(message.get("reshare_message") and not message["body"]),
        "repost_of": lambda message: None if message["body"] else _select_original_author(message),
        "links": select_joined("links.*.url"),
        "text": select_first("body reshare_message.message.body"),
    },
)
