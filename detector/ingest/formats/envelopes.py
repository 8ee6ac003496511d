"""Find the records inside a JSON value: an API page, a wrapper object or a dumped data frame."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from detector.ingest.context import ReaderContext
from detector.ingest.formats.exports.adapter import Record
from detector.ingest.formats.exports.registry import adapt_record
from detector.ingest.schema.columns import LABEL_NAMES, TEXT_NAMES
from detector.ingest.schema.headers import match_headers, normalise_header

_LIST_KEYS = (
    *("data", "statuses", "messages", "tweets", "posts", "results", "items", "records", "rows"),
    *("timeline", "children"),
)
_REPLY_KEYS = frozenset({"comments", "replies"})
_THREAD_TEXT_NAMES = (*TEXT_NAMES, "commentbody", "commenttext", "comment", "response", "title")
# What the APIs send between posts or instead of them.
_NOTICE_KEYS = frozenset(
    {"delete", "limit", "scrub_geo", "status_withheld", "warning", "noResults"}
    | {"meta", "errors", "response", "__twarc"}
)


def unwrap_records(
    value: object, location: str, context: ReaderContext, is_root: bool = False
) -> Iterator[Record]:
    """Yield the records in `value`; notes to `context` refer to it as `location`.

    Records under an unknown key are found only if `value` is the whole file (`is_root`).
    """
    if isinstance(value, str):
        yield {"text": value}
    elif isinstance(value, list):
        if not all(isinstance(item, dict) for item in value):
            raise context.make_error(
                f"has a list nested in {location} where a post should be; "
                "give each post as an object"
            )
        for item in value:
            yield from unwrap_records(item, location, context)
    elif not isinstance(value, dict):
        context.report_bad_row(f"{location} is not a post and was skipped")
    elif value and _NOTICE_KEYS.issuperset(value) and not any(map(_has_text_field, value.values())):
        context.report_bad_row(f"{location} is a notice from the API, not a post, and was skipped")
    elif match := adapt_record(value):
        adapter, row = match
        if row:
            # Labels that the user added to an export are needed for evaluation.
            yield row | {key: value[key] for key in _find_label_keys(tuple(value))}
        if adapter.skipped_as:
            context.count_skipped(adapter.skipped_as)
        for child in adapter.children(value) if adapter.children else ():
            yield from unwrap_records(child, location, context)
    elif not _REPLY_KEYS.isdisjoint(value) and (thread := _split_replies(value)):
        for record in thread:
            yield from unwrap_records(record, location, context)
    elif (items := _find_records(value, is_root)) is not None:
        for number, item in enumerate(items, start=1):
            yield from unwrap_records(item, f"entry {number} of {location}", context)
    else:
        yield value


@lru_cache(maxsize=256)
def _find_label_keys(keys: tuple[str, ...]) -> list[str]:
    return [key for key in keys if normalise_header(key) in LABEL_NAMES]


def _split_replies(post: Record) -> list[Record]:
    """Return `post` followed by its nested comments, or [] if it has no text or no comments."""
    text_key = _find_text_key(post)
    parent, replies = dict(post), []
    for key in sorted(_REPLY_KEYS.intersection(post)):
        items = post[key] if isinstance(post[key], list) else []
        # A list of strings may also be a list of ids.
        if text_key and any(_find_text_key(i) or (isinstance(i, str) and " " in i) for i in items):
            del parent[key]
            for item in items:
                reply = dict(item) if isinstance(item, dict) else {text_key: item}
                # All rows need their text in one column.
                if (reply_key := _find_text_key(reply)) and not adapt_record(reply):
                    reply[text_key] = reply.pop(reply_key)
                replies.append(reply)
    return [parent, *replies] if replies else []


def _find_text_key(value: object) -> str | None:
    if not isinstance(value, dict):
        return None
    keys = match_headers(value, _THREAD_TEXT_NAMES)
    return next((key for key in keys if isinstance(value[key], str)), None)


def _find_records(value: Record, is_root: bool) -> list[Any] | None:
    if len(value) == 1 and _has_text_field(inner := next(iter(value.values()))):
        return [inner]
    # An API's `message` is its status, but any other text field makes this a post.
    if _has_text_field({key: item for key, item in value.items() if key != "message"}):
        return None
    if is_root and (frame := _parse_pandas_layout(value)) is not None:
        return frame
    for key in _LIST_KEYS:
        inner = value.get(key)
        if isinstance(inner, list) and (is_root or all(isinstance(i, dict) for i in inner)):
            if any(map(_has_text_field, inner)) or not _has_text_field(value):
                return inner
        elif isinstance(inner, dict):
            if key == "data" and (_has_text_field(inner) or adapt_record(inner)):
                return [inner]
            if (deeper := _find_records(inner, is_root)) is not None:
                return deeper
    if not is_root or _has_text_field(value):
        return None
    if value and all(map(_has_text_field, value.values())):
        return [{"key": key, **record} for key, record in value.items()]
    # Posts grouped under several keys, such as one list a ticker, are all posts.
    lists = {key: inner for key, inner in value.items() if isinstance(inner, list) and inner}
    groups = {key: inner for key, inner in lists.items() if all(map(_has_text_field, inner))} or {
        key: inner for key, inner in lists.items() if all(isinstance(i, dict) for i in inner)
    }
    if len(groups) > 1:
        return [{"key": key, **record} for key, inner in groups.items() for record in inner]
    return next(iter(groups.values()), None)


def _parse_pandas_layout(value: Record) -> list[Record] | None:
    """Read the layouts of pandas' `to_json` and `to_dict` that are not lists of records."""
    names, rows = value.get("columns"), value.get("data")
    if isinstance(names, list) and isinstance(rows, list):
        if all(isinstance(row, list) and len(row) == len(names) for row in rows):
            return [dict(zip(map(str, names), row, strict=True)) for row in rows]
        return None
    if not any(normalise_header(name) in TEXT_NAMES for name in value):
        return None
    columns = [dict(enumerate(c)) if isinstance(c, list) else c for c in value.values()]
    if not all(isinstance(c, dict) and c.keys() == columns[0].keys() for c in columns):
        return None
    if any(isinstance(cell, dict) for cell in columns[0].values()):
        return None
    return [{name: c[row] for name, c in zip(value, columns, strict=True)} for row in columns[0]]


def _has_text_field(value: object) -> bool:
    return isinstance(value, dict) and any(
        isinstance(item, str) and normalise_header(key) in TEXT_NAMES for key, item in value.items()
    )
