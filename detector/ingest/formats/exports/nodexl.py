"""NodeXL's Edges sheet, which repeats a tweet once for each account that it mentions."""

from collections.abc import Iterable

from detector.ingest.context import ReaderContext
from detector.ingest.formats.exports.adapter import Row, TableAdapter

_TWEET_HEADERS = ("vertex1", "importedid", "tweetdateutc", "tweet")


def _merge_edges(edges: Iterable[Row], context: ReaderContext) -> Iterable[Row]:
    tweets: dict[tuple[str | None, ...], Row] = {}
    for edge in edges:
        if edge["relationship"] in ("Follows", "Followed"):
            context.count_skipped("follower edges")
            continue
        key = tuple(map(edge.get, _TWEET_HEADERS))
        context.count_skipped("further edges of a tweet", key in tweets)
        # Only the Retweet edge names the original's author.
        if key not in tweets or edge["relationship"] == "Retweet":
            tweets[key] = edge
    return tweets.values()


EDGES = TableAdapter(
    signatures=("vertex1 vertex2 relationship tweet",),
    roles={
        "text": "tweet",
        "author": "vertex1",
        "time": "tweetdateutc relationshipdateutc",
        "id": "importedid twitterpagefortweet",
    },
    computed={
        "is_repost": lambda edge: str("Retweet" in edge["relationship"]).lower(),
        "repost_of": lambda edge: edge["vertex2"] if edge["relationship"] == "Retweet" else "",
    },
    merge_rows=_merge_edges,
)
