"""Rings of coordinated accounts, with the events, graph and posts that are the evidence."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from detector.analysis.campaigns.accounts import pool_verdicts
from detector.analysis.campaigns.arrays import IntArray, split_by_key
from detector.analysis.campaigns.coordination.activity import Activity, gather_rows
from detector.analysis.campaigns.coordination.events import find_events
from detector.analysis.campaigns.coordination.search import find_coordinated_groups
from detector.analysis.campaigns.coordination.significance import assign_posts, score_group
from detector.analysis.campaigns.feed import Feed
from detector.models.calibration import Calibration

EVIDENCE_KINDS = ("timing", "link", "text")
MAX_COMPLETE_GRAPH_SIZE = 30
_EDGES_PER_ACCOUNT = 3
_MAX_CASHTAGS = 5


@dataclass(frozen=True)
class Event:
    """One occasion on which several accounts posted together, or one thing that they all posted."""

    kind: str
    """One of `EVIDENCE_KINDS`."""
    label: str
    """The link, the first text, or the duration of a timing event."""
    accounts: tuple[str, ...]
    post_indices: tuple[int, ...]


@dataclass(frozen=True)
class Edge:
    """The events that two accounts share. `source` posted first."""

    source: str
    target: str
    evidence: tuple[str, ...]
    event_count: int
    post_indices: tuple[int, ...]


@dataclass(frozen=True)
class Ring:
    """Accounts that act together beyond chance. The verdict pools all their distinct posts."""

    number: int
    accounts: tuple[str, ...]
    first_poster: str
    """The author of the earliest post among `post_indices`."""
    verdict: str
    reason: str
    family: str | None
    typical_p_ai: float
    distinct_count: int
    evidence: tuple[str, ...]
    cashtags: tuple[str, ...]
    start: pd.Timestamp | None
    end: pd.Timestamp | None
    post_indices: tuple[int, ...]
    """The posts of all `events`."""
    events: tuple[Event, ...]
    edges: tuple[Edge, ...]


type _EventRows = tuple[str, str, IntArray]  # kind, label, rows of the feed


def find_rings(activity: Activity, calibration: Calibration, classes: list[str]) -> list[Ring]:
    """Return the disjoint rings of `activity`, largest first.

    `calibration` and the model's `classes` determine their verdicts, but not their members.
    """
    feed = activity.feed
    groups = sorted(find_coordinated_groups(activity), key=lambda group: (-len(group), group[0]))
    if not groups:
        return []
    ring_ids = np.full(len(feed.authors) + 1, -1)  # the last element serves rows without an author
    for index, members in enumerate(groups):
        ring_ids[members] = index
    pooled = pool_verdicts(feed, ring_ids[feed.author_ids], calibration, classes).sort_index()
    rings: list[Ring] = []
    for members, verdict in zip(groups, pooled.to_dict("records"), strict=True):
        events = _list_evidence(activity, members, np.concatenate(groups))
        rows = np.unique(np.concatenate([event_rows for _, _, event_rows in events]))
        ring = Ring(
            number=len(rings) + 1,
            accounts=tuple(feed.authors[account] for account in members),
            first_poster=feed.authors[feed.author_ids[rows[0]]],
            verdict=verdict["verdict"],
            reason=verdict["reason"],
            family=verdict["family"] or None,
            typical_p_ai=verdict["typical_p_ai"],
            distinct_count=verdict["distinct_count"],
            evidence=sort_evidence(kind for kind, _, _ in events),
            cashtags=tuple(feed.cashtags.count_names(rows))[:_MAX_CASHTAGS],
            start=feed.get_time(rows[0]),
            end=feed.get_time(rows[feed.is_dated[rows]].max(initial=rows[0])),
            post_indices=feed.get_labels(rows),
            events=tuple(
                Event(kind, label, feed.get_authors(event_rows), feed.get_labels(event_rows))
                for kind, label, event_rows in events
            ),
            edges=_build_edges(feed, events, len(members) <= MAX_COMPLETE_GRAPH_SIZE),
        )
        rings.append(ring)
    return rings


def sort_evidence(kinds: Iterable[str]) -> tuple[str, ...]:
    """Return the distinct `kinds` in the order of `EVIDENCE_KINDS`."""
    return tuple(sorted(set(kinds), key=EVIDENCE_KINDS.index))


def _list_evidence(
    activity: Activity, members: IntArray, ring_accounts: IntArray
) -> list[_EventRows]:
    feed = activity.feed
    evidence: list[_EventRows] = []
    events = find_events(activity, members, 0, ring_accounts)
    items = events.items[(events.sizes > 1) & ~events.is_public]
    # A ring needs no second event if it pushes one item, however many others pass that on.
    items = np.union1d(items, events.items[events.sizes == len(members)])
    items = items[np.argsort(-activity.item_sizes[items], kind="stable")]
    owners, posts = gather_rows(activity.posts_by_item, items)
    is_member = np.isin(activity.accounts[posts], members)
    is_listed = np.zeros(len(feed), bool)
    item_rows = split_by_key(activity.rows[posts[is_member]], owners[is_member])
    for item, rows in zip(items, item_rows, strict=True):
        if item < activity.link_count:
            evidence.append(("link", feed.links.names[item], rows))
        elif not is_listed[rows].all():  # copies are also an episode of their cluster
            is_listed[rows] = True
            evidence.append(("text", feed.posts["text"].iloc[rows[0]], rows))
    covered = {account for _, _, rows in evidence for account in feed.author_ids[rows].tolist()}
    is_covered = len(covered) == len(members)
    if not is_covered:  # rewordings of one message that are too far apart to share an item
        for rows in _list_common_clusters(activity, members):
            evidence.append(("text", feed.posts["text"].iloc[rows[0]], rows))
            is_covered = True
    for rows in _list_timing_events(activity, members, ring_accounts, not is_covered):
        evidence.append(("timing", f"within {np.ptp(feed.seconds[rows]):,} s", rows))
    return sorted(evidence, key=lambda event: event[2][0])


def _list_common_clusters(activity: Activity, members: IntArray) -> list[IntArray]:
    """Return the rows of `members` in each cluster that all of them posted in."""
    posts = np.intersect1d(activity.get_posts(members), activity.message_posts)
    rows, feed = activity.rows[posts], activity.feed
    clusters = split_by_key(rows, feed.text_groups.cluster_ids[rows], len(members))
    return [own for own in clusters if len(feed.get_authors(own)) == len(members)]


def _list_timing_events(
    activity: Activity, members: IntArray, ring_accounts: IntArray, is_required: bool
) -> list[IntArray]:
    """Return the rows of each timing event at the best window, if significant or `is_required`."""
    best_score = -np.inf if is_required else 0.0
    best: list[IntArray] = []
    for window in activity.windows:
        events = find_events(activity, members, window, ring_accounts)
        is_usable = events.is_timing & ~(events.is_routine | events.is_public)
        participation = assign_posts(activity, members, events, is_usable)
        score, min_size = score_group(activity, members, events, participation)
        kept = participation.sizes >= min_size
        rows = activity.rows[participation.posts[kept]]
        found = split_by_key(rows, participation.event_ids[kept])
        # The highest score can come from a window that cuts off each event's first post.
        is_fuller = score > 0 and len(found) <= len(best) and len(rows) > sum(map(len, best))
        if found and (score > best_score or is_fuller or (is_required and not best)):
            best_score, best = max(score, best_score), found
    if is_required and not best and activity.windows:  # one episode, with no event that stands out
        events = find_events(activity, members, activity.windows[-1], ring_accounts)
        participation = assign_posts(activity, members, events, events.is_timing)
        best = split_by_key(activity.rows[participation.posts], participation.event_ids)
    return [np.sort(rows) for rows in best]


def _build_edges(feed: Feed, events: list[_EventRows], is_complete: bool) -> tuple[Edge, ...]:
    """Link every two accounts of an event, or unless `is_complete` each to the first poster."""
    shared: defaultdict[tuple[int, int], list[tuple[str, list[int]]]] = defaultdict(list)
    for kind, _, rows in events:
        rows_by_account: defaultdict[int, list[int]] = defaultdict(list)
        for row, account in zip(rows.tolist(), feed.author_ids[rows].tolist(), strict=True):
            rows_by_account[account].append(row)
        first, *others = rows_by_account
        pairs = combinations(rows_by_account, 2) if is_complete else ((first, o) for o in others)
        for one, other in pairs:
            entry = (kind, rows_by_account[one] + rows_by_account[other])
            shared[min(one, other), max(one, other)].append(entry)
    edges = []
    degrees: defaultdict[int, int] = defaultdict(int)
    for pair, entries in sorted(shared.items(), key=lambda item: (-len(item[1]), item[0])):
        if not is_complete and min(degrees[account] for account in pair) >= _EDGES_PER_ACCOUNT:
            continue
        for account in pair:
            degrees[account] += 1
        rows = np.array([row for _, entry_rows in entries for row in entry_rows])
        source, target = pair if feed.author_ids[rows.min()] == pair[0] else pair[::-1]
        evidence = sort_evidence(kind for kind, _ in entries)
        authors = feed.authors[source], feed.authors[target]
        edges.append(Edge(*authors, evidence, len(entries), feed.get_labels(rows)))
    return tuple(edges)
