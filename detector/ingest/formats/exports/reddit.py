"""Reddit: the API's listings, and the tables that PRAW scripts and Pushshift write."""

from detector.ingest.formats.exports.adapter import (
    RecordAdapter,
    Row,
    TableAdapter,
    select_first,
    select_joined,
    select_objects,
)

_select_submissions = select_objects("post submission submission_metadata")
_PLACEHOLDERS = ("[removed]", "[deleted]")
_COMMENT_HEADERS = ("parentid", "linkid", "commentid")
_TABLE_HEADERS = ("subreddit", "commsnum", "numcomments", "createdutc", "upvoteratio")


def _join_title_and_body(row: Row) -> str:
    title = row.get("title", "").strip()
    # A comment's row holds its submission's title, or the word "Comment" in a widespread script.
    is_comment = row.get("body") and ("selftext" in row or any(map(row.get, _COMMENT_HEADERS)))
    if is_comment or title == "Comment":
        title = ""
    body = next(filter(None, map(row.get, ("body", "selftext", "posttext", "text"))), "").strip()
    parts = [body] if body.startswith(title) else [title, body]
    return "\n\n".join(part for part in parts if part and part not in _PLACEHOLDERS)


MORE_COMMENTS = RecordAdapter(
    signatures=("kind data",),
    condition=lambda item: item["kind"] == "more",
    skipped_as="links to comments that the file does not hold",
)
ITEM = RecordAdapter(
    signatures=("kind data",),
    condition=lambda item: item["kind"] in ("t1", "t3") and isinstance(item["data"], dict),
    fields={
        "id": select_first("data.id"),
        "author": select_first("data.author"),
        "time": select_first("data.created_utc"),
        "subreddit": select_first("data.subreddit"),
        "likes": select_first("data.score"),
        "is_repost": lambda item: bool(item["data"].get("crosspost_parent")),
        "repost_of": select_joined("data.crosspost_parent_list.*.author"),
        "links": select_first("data.url_overridden_by_dest"),
        "text": lambda item: _join_title_and_body(
            {key: str(item["data"].get(key) or "") for key in ("title", "selftext", "body")}
        ),
    },
    children=select_objects("data.replies.data.children.*"),
)
THREAD = RecordAdapter(
    signatures=("post comments", "submission comments", "submission_metadata comments"),
    condition=_select_submissions,
    children=lambda thread: (
        submission | {"comments": thread["comments"]} for submission in _select_submissions(thread)
    ),
)
TABLE = TableAdapter(
    signatures=(
        "title selftext",
        "title posttext score",
        *(f"title body {header}" for header in (*_TABLE_HEADERS, "score", "upvotes", "permalink")),
        *(f"title text {header}" for header in _TABLE_HEADERS),
    ),
    roles={"text": "text", "time": "createdutc"},
    computed={"text": _join_title_and_body},
)
