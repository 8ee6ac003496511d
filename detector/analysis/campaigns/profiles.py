"""One account's activity, partners and links."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from detector.analysis.campaigns.arrays import IntArray, sort_unique
from detector.analysis.campaigns.coordination.activity import Activity, gather_rows
from detector.analysis.campaigns.feed import DAY, HOUR, Feed
from detector.analysis.campaigns.links import get_link_kind
from detector.analysis.campaigns.rings import Ring, sort_evidence
from detector.analysis.campaigns.timeline import build_timeline

_MAX_PARTNER_ITEM_SIZE = 50  # sharing something more popular says nothing about two accounts


@dataclass(frozen=True)
class AccountProfile:
    """What a batch shows about one account."""

    author: str
    summary: pd.Series
    """Its row of `Findings.accounts`."""
    ring: Ring | None
    posts: pd.DataFrame
    activity: pd.DataFrame
    """The columns of `build_timeline`, over the whole batch's range."""
    hourly_counts: tuple[int, ...]
    """Posts in each hour of the day, in UTC."""
    partners: pd.DataFrame
    """`author`, `evidence`, `event_count`, `in_ring`. Only `in_ring` partners are a finding."""
    links: pd.DataFrame
    """`link`, `kind`, `post_count`, `other_account_count`."""
    cashtags: pd.Series[int]


def build_account_profile(
    activity: Activity, summary: pd.Series, ring: Ring | None
) -> AccountProfile:
    """Return the profile of the account in `summary`, which is a member of `ring` if given."""
    feed = activity.feed
    account = feed.authors.index(summary["author"])
    rows = np.flatnonzero(feed.author_ids == account)
    hours = feed.seconds[rows[feed.is_dated[rows]]] % DAY // HOUR
    return AccountProfile(
        author=summary["author"],
        summary=summary,
        ring=ring,
        posts=feed.posts.iloc[rows],
        activity=build_timeline(feed, rows),
        hourly_counts=tuple(np.bincount(hours, minlength=24).tolist()),
        partners=_list_partners(activity, account, ring),
        links=_list_links(feed, rows),
        cashtags=pd.Series(feed.cashtags.count_names(rows)).astype(int),
    )


def _list_partners(activity: Activity, account: int, ring: Ring | None) -> pd.DataFrame:
    authors = activity.feed.authors
    members = set(ring.accounts if ring else ())
    kinds: defaultdict[str, list[str]] = defaultdict(list)
    for event in ring.events if ring else ():
        for partner in event.accounts if authors[account] in event.accounts else ():
            kinds[partner].append(event.kind)
    own_posts = activity.get_posts(np.array([account]))
    items = sort_unique(gather_rows(activity.items_by_post, own_posts)[1])
    items = items[activity.item_sizes[items] <= _MAX_PARTNER_ITEM_SIZE]
    owners, posts = gather_rows(activity.posts_by_item, items)
    cluster_ids = activity.feed.text_groups.cluster_ids[activity.rows[posts]]
    shared = {
        (authors[partner], *(("link", item) if item < activity.link_count else ("text", cluster)))
        for partner, item, cluster in zip(
            activity.accounts[posts], items[owners], cluster_ids, strict=True
        )
    }
    for partner, kind, _ in shared:
        if partner not in members:
            kinds[partner].append(kind)
    kinds.pop(authors[account], None)
    partners = pd.DataFrame(
        [(name, sort_evidence(own), len(own), name in members) for name, own in kinds.items()],
        columns=["author", "evidence", "event_count", "in_ring"],
    ).astype({"author": "str", "event_count": int, "in_ring": bool})
    order = ["in_ring", "event_count", "author"]
    return partners.sort_values(order, ascending=[False, False, True], ignore_index=True)


def _list_links(feed: Feed, rows: IntArray) -> pd.DataFrame:
    records = [
        (link, get_link_kind(link), count, len(feed.get_authors(feed.links.get_rows(link))) - 1)
        for link, count in feed.links.count_names(rows).items()
    ]
    return pd.DataFrame(records, columns=["link", "kind", "post_count", "other_account_count"])
