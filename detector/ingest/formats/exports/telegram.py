"""Telegram Desktop's `result.json`, for one chat or a whole account."""

from detector.ingest.formats.exports.adapter import (
    Record,
    RecordAdapter,
    select_first,
    select_joined,
    select_objects,
)

_select_messages = select_objects("messages.*")


def _join_text(message: Record) -> object:
    """A formatted message is a list of strings and entity objects."""
    if not isinstance(text := message["text"], list):
        return text
    return "".join(str(part.get("text", "") if isinstance(part, dict) else part) for part in text)


ACCOUNT = RecordAdapter(
    signatures=("chats", "left_chats"),
    condition=select_objects("chats.list.* left_chats.list.*"),
    children=select_objects("chats.list.* left_chats.list.*"),
)
CHAT = RecordAdapter(
    signatures=("type id messages",),
    condition=lambda chat: isinstance(chat["messages"], list) and "text" not in chat,
    children=lambda chat: (
        {"chat": chat.get("name") or chat["id"], **message} for message in _select_messages(chat)
    ),
)
SERVICE_MESSAGE = RecordAdapter(
    signatures=("id type date",),
    condition=lambda message: message["type"] == "service",
    skipped_as="service messages",
)
MESSAGE = RecordAdapter(
    signatures=tuple(f"id type date text {key}" for key in ("from", "from_id", "text_entities")),
    fields={
        "id": select_first("id"),
        "chat": select_first("chat"),
        "author": select_first("from from_id"),
        # `date` is in the exporting computer's time zone, which the file does not name.
        "time": select_first("date_unixtime date"),
        # The value is null if the original's account was deleted.
        "is_repost": lambda message: "forwarded_from" in message,
        "repost_of": select_first("forwarded_from"),
        "links": select_joined("text.*.href"),
        "text": _join_text,
    },
)
