"""Bluesky's feeds, threads and search results, as the API or its Python SDK writes them."""

from detector.ingest.formats.exports.adapter import (
    Record,
    RecordAdapter,
    select_first,
    select_joined,
    select_objects,
)

_select_reposter = select_first("reason.by.handle")
_select_author = select_first("author.handle author.did")
_select_post_uri = select_first("post.uri")
_select_parents = select_objects("parent")
_select_replies = select_objects("replies.*")


def _list_posts(item: Record) -> list[Record]:
    """Return a feed item's or thread node's post with its ancestors and replies."""
    post = item["post"] | {"reason": item.get("reason")}
    return [*_select_parents(item), post, *_select_replies(item)]


def _build_id(post: Record) -> str:
    """A repost is listed under the original's URI."""
    reposter = _select_reposter(post)
    return f"{post['uri']}#{reposter}" if reposter else str(post["uri"])


PAGE = RecordAdapter(
    signatures=("thread", "feed"),
    condition=select_objects("thread.post.record feed.*.post.record"),
    children=select_objects("thread feed.*"),
)
ITEM = RecordAdapter(signatures=("post",), condition=_select_post_uri, children=_list_posts)
UNAVAILABLE_POST = RecordAdapter(
    signatures=("uri notFound", "uri not_found", "uri blocked"),
    skipped_as="deleted or unavailable posts",
)
POST = RecordAdapter(
    signatures=("uri author record",),
    fields={
        "id": _build_id,
        "author": lambda post: _select_reposter(post) or _select_author(post),
        "time": select_first(
            "reason.indexedAt reason.indexed_at record.createdAt record.created_at"
        ),
        "language": select_joined("record.langs.*"),
        "likes": select_first("likeCount like_count"),
        "reposts": select_first("repostCount repost_count"),
        "is_repost": lambda post: bool(_select_reposter(post)),
        "repost_of": lambda post: _select_reposter(post) and _select_author(post),
        "links": select_joined("record.facets.*.features.*.uri record.embed.external.uri"),
        "text": select_first("record.text"),
    },
)
