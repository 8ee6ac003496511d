"""X: API v1.1 and v2, the archive, the web client's GraphQL responses, and scrapers."""

import re
from collections.abc import Iterator

from detector.ingest.formats.exports.adapter import (
    Record,
    RecordAdapter,
    TableAdapter,
    select_first,
    select_joined,
    select_objects,
)

_RETWEET_PREFIX = re.compile(r"RT @(\w+): ")
_select_text = select_first(
    "note_tweet.text note_post.text note_tweet.note_tweet_results.result.text "
    "extended_tweet.full_text full_text legacy.full_text fullText rawContent content text"
)
_select_author = select_first(
    "user.screen_name user.username author.username author.userName author.screen_name "
    "core.user_results.result.legacy.screen_name core.user_results.result.core.screen_name "
    "username screen_name author_id user.id_str legacy.user_id_str author user"
)
_select_links = select_joined(
    "entities.urls.*.expanded_url extended_tweet.entities.urls.*.expanded_url "
    "note_tweet.entities.urls.*.expanded_url note_post.entities.urls.*.expanded_url "
    "legacy.entities.urls.*.expanded_url links.*.url outlinks.* "
    "note_tweet.note_tweet_results.result.entity_set.urls.*.expanded_url"
)
_select_originals = select_objects(
    "retweeted_status retweetedTweet retweeted_tweet retweet "
    "legacy.retweeted_status_result.result.tweet legacy.retweeted_status_result.result"
)
_select_references = select_objects("referenced_tweets.* referenced_posts.*")
_select_page_posts = select_objects("data data.*")
_select_page_users = select_objects("includes.users.*")
_select_included_posts = select_objects("data.* includes.tweets.* includes.posts.*")


def _extract_content(post: Record) -> Record:
    """Return the post's text, links and repost fields. X truncates a retweet's own text."""
    text = _select_text(post)
    prefix = _RETWEET_PREFIX.match(text) if isinstance(text, str) else None
    references = [item for item in _select_references(post) if item.get("type") == "retweeted"]
    original = next(iter(_select_originals(post) + references), None)
    if original and isinstance(full_text := _select_text(original), str) and full_text:
        text = prefix[0] + full_text if prefix else full_text
    return {
        "text": text,
        "is_repost": bool(prefix or original or post.get("isRetweet") is True),
        "repost_of": prefix[1] if prefix else original and _select_author(original),
        "links": (original and _select_links(original)) or _select_links(post),
    }


def _join_includes(page: Record) -> Iterator[Record]:
    """Yield an API v2 page's posts with their authors and referenced posts inlined."""
    users = {str(user.get("id")): user for user in _select_page_users(page)}

    def add_author(post: Record) -> Record:
        return {"author": users.get(str(post.get("author_id"))), **post}

    included = {str(post.get("id")): add_author(post) for post in _select_included_posts(page)}
    for post in _select_page_posts(page):
        references = [
            included.get(str(reference.get("id")), {}) | reference
            for reference in _select_references(post)
        ]
        yield add_author(post) | {"referenced_tweets": references}


def _find_timeline_posts(value: object) -> Iterator[object]:
    """Yield the posts of a GraphQL response, whose path differs for each query."""
    if isinstance(value, list):
        for item in value:
            yield from _find_timeline_posts(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in ("tweet_results", "tweetResult") and isinstance(item, dict):
                yield item.get("result") or {"__typename": "TweetUnavailable"}
            else:
                yield from _find_timeline_posts(item)


POST = RecordAdapter(
    signatures=(
        # API v1.1 and the archive
        "id_str created_at entities",
        "id_str created_at user",
        "id_str created_at full_text",
        "text extended_tweet",
        "id retweeted_status",
        # API v2, whose current SDK says `post` for `tweet`
        "id text public_metrics",
        *(f"id text edit_history_{noun}_ids" for noun in ("tweet", "post")),
        *(f"id text referenced_{noun}s" for noun in ("tweet", "post")),
        *(f"id text note_{noun}" for noun in ("tweet", "post")),
        # The web client
        "rest_id legacy",
        "id user legacy",
        # snscrape and twscrape
        "id date user renderedContent",
        "id date user rawContent",
        # Apify and similar services
        "id createdAt author retweetCount",
    ),
    fields={
        "id": select_first("id_str rest_id legacy.id_str id"),
        "author": _select_author,
        "time": select_first("created_at createdAt date legacy.created_at"),
        "language": select_first("lang legacy.lang"),
        "likes": select_first(
            "favorite_count public_metrics.like_count likeCount legacy.favorite_count"
        ),
        "reposts": select_first(
            "retweet_count public_metrics.retweet_count public_metrics.repost_count retweetCount "
            "legacy.retweet_count"
        ),
    },
    content=_extract_content,
)
V2_PAGE = RecordAdapter(
    signatures=("data includes",),
    condition=lambda page: isinstance(page["includes"], dict),
    children=_join_includes,
)
GRAPHQL_PAGE = RecordAdapter(
    signatures=("data",),
    condition=lambda page: isinstance(page["data"], dict) and any(_find_timeline_posts(page)),
    children=_find_timeline_posts,
)
RESTRICTED_POST = RecordAdapter(signatures=("__typename tweet",), children=select_objects("tweet"))
UNAVAILABLE_POST = RecordAdapter(
    signatures=("__typename",),
    condition=lambda record: record["__typename"] in ("TweetTombstone", "TweetUnavailable"),
    skipped_as="deleted or unavailable posts",
)
ZEESCHUIMER_ITEM = RecordAdapter(
    signatures=("item_id source_platform data",), children=select_objects("data")
)
TWEXPORTLY = TableAdapter(
    signatures=("tweetid text type bookmarkcount",),
    computed={"tweet_id": lambda row: row["tweetid"].strip("'")},
)
