"""Groups whose only common act is to post one text or link.

Many accounts also share one news story, so a single item is evidence only if the same accounts
keep repeating it, or if it is a promotion posted at once or by accounts that post little else.
"""

from bisect import bisect_left

import numpy as np
from scipy.special import bdtrc, gammaincc

from detector.analysis.campaigns.arrays import BoolArray, IntArray, sort_unique, split_by_key
from detector.analysis.campaigns.coordination.activity import Activity, gather_rows
from detector.analysis.campaigns.coordination.promotion import (
    count_promotion_cues,
    is_promotional_link,
)
from detector.analysis.campaigns.coordination.significance import CHANCE_FACTOR
from detector.analysis.campaigns.feed import Occurrences
from detector.analysis.campaigns.similarity import find_paraphrases
from detector.common.statistics import FloatArray

_MIN_REPEATING_ACCOUNTS, _MIN_PASTING_ACCOUNTS = 3, 4
_MIN_REPEATING_SHARE = 0.7
_MAX_ACCOUNT_SHARE = 0.2
_MIN_EXCLUSIVE_SHARE = 0.6
MAX_EXPOSURE = 0.1
_MAX_SAMPLED_POSTS = 15
SIGNIFICANCE = 0.01


def find_message_groups(activity: Activity, ring_accounts: IntArray) -> list[IntArray]:
    """Return disjoint groups of accounts that push one text or link, outside `ring_accounts`."""
    groups, posts = activity.feed.text_groups, activity.message_posts
    text_posts = [
        own
        for group_ids in (groups.cluster_ids, groups.duplicate_ids)
        for own in split_by_key(posts, group_ids[activity.rows[posts]], _MIN_PASTING_ACCOUNTS)
    ]
    links = np.flatnonzero(activity.item_sizes[: activity.link_count] >= _MIN_PASTING_ACCOUNTS)
    messages: list[tuple[IntArray, str | None]] = [(own, None) for own in text_posts]
    messages += [
        (gather_rows(activity.posts_by_item, np.array([link]))[1], activity.feed.links.names[link])
        for link in links
    ]
    level = SIGNIFICANCE / max(len(messages), 1)
    # The chance that a random post's account has at most a given number of posts.
    count_tails = np.cumsum(np.bincount(activity.post_counts[activity.accounts])) / len(activity)
    is_in_ring = np.isin(np.arange(len(activity.post_counts)), ring_accounts)
    is_taken = is_in_ring.copy()
    found = []
    for all_posts, link in messages:
        posts = all_posts[~is_taken[activity.accounts[all_posts]]]
        accounts, counts = np.unique(activity.accounts[posts], return_counts=True)
        is_repeated = _is_repeated(activity, posts, level)
        if is_repeated and not link:
            # A cluster is a chain, in which accounts that each repeat their own words can meet.
            is_repeated = _is_repeated(activity, _select_shared_wordings(activity, posts), level)
        if is_repeated:
            accounts = accounts[counts > 1] if link else accounts
        elif len(accounts) < _MIN_PASTING_ACCOUNTS:
            continue
        else:
            tails = count_tails[activity.post_counts[accounts] - counts + 1]
            is_dedicated = _combine_p_values(tails.clip(min=1 / len(activity))) < level
            is_simultaneous = are_simultaneous(activity, posts, level)
            if link:
                # A ring's link is also passed on by the people that it reaches.
                is_pushed = is_dedicated and is_simultaneous and len(posts) == len(all_posts)
                is_pushed = is_pushed and is_promotional_link(link)
            else:
                is_pushed = (is_dedicated or is_simultaneous) and _is_promotional_text(
                    activity, posts, is_in_ring, is_dedicated
                )
            if not is_pushed:
                continue
        is_taken[accounts] = True
        found.append(accounts)
    return found


def add_pasting_accounts(activity: Activity, rings: list[IntArray]) -> list[IntArray]:
    """Return `rings` with the accounts that pasted a promotion which is mostly one ring's."""
    ring_ids = np.full(len(activity.post_counts), -1)
    for ring_id, members in enumerate(rings):
        ring_ids[members] = ring_id
    is_in_ring, posts = ring_ids >= 0, activity.message_posts
    duplicate_ids = activity.feed.text_groups.duplicate_ids[activity.rows[posts]]
    is_shared = np.isin(duplicate_ids, duplicate_ids[is_in_ring[activity.accounts[posts]]])
    for copies in split_by_key(posts[is_shared], duplicate_ids[is_shared]):
        accounts = np.unique(activity.accounts[copies])
        counts = np.bincount(ring_ids[accounts[is_in_ring[accounts]]])
        added = accounts[ring_ids[accounts] < 0]
        is_mostly_ring = counts.max() >= max(len(added), _MIN_REPEATING_ACCOUNTS)
        if (
            len(added)
            and is_mostly_ring
            and _is_promotional_text(activity, copies, is_in_ring, False)
        ):
            ring_ids[added] = counts.argmax()
    return [np.flatnonzero(ring_ids == ring_id) for ring_id in range(len(rings))]


def _combine_p_values(p_values: FloatArray) -> float:
    """Return the p-value of independent `p_values` together, by Fisher's method."""
    return float(gammaincc(len(p_values), max(-np.log(p_values.clip(min=1e-300)).sum(), 0)))


def _select_shared_wordings(activity: Activity, posts: IntArray) -> IntArray:
    """Return those `posts` of one cluster that themselves match a post by another account."""
    owners, items = gather_rows(activity.items_by_post, posts)
    is_shared = np.isin(np.arange(len(posts)), owners[items >= activity.link_count])
    if len(unmatched := np.flatnonzero(~is_shared)):
        texts = [activity.feed.clean_texts[row] for row in activity.rows[posts]]
        first, second = find_paraphrases(texts, unmatched)
        accounts = activity.accounts[posts]
        is_shared[first[accounts[first] != accounts[second]]] = True
    return posts[is_shared]


def _is_repeated(activity: Activity, posts: IntArray, level: float) -> bool:
    """Whether most accounts of `posts` post the item more often than their activity explains."""
    accounts, counts = np.unique(activity.accounts[posts], return_counts=True)
    is_repeating = counts > 1
    if is_repeating.sum() < max(_MIN_REPEATING_ACCOUNTS, _MIN_REPEATING_SHARE * len(accounts)):
        return False
    if len(accounts) > max(_MAX_ACCOUNT_SHARE * len(activity.post_counts), 10):
        return False
    tails = bdtrc(counts - 2, activity.post_counts[accounts] - 1, counts.sum() / len(activity))
    return _combine_p_values(tails) < level


def are_simultaneous(activity: Activity, posts: IntArray, level: float) -> bool:
    """Whether three quarters of `posts` lie closer together than random posts would."""
    count = max(int(np.ceil(0.75 * len(posts))), _MIN_PASTING_ACCOUNTS)
    posts = posts[posts < len(activity.seconds)]
    if len(posts) < count:
        return False
    elapsed = activity.feed.active_seconds[activity.rows[posts]]
    span = (elapsed[count - 1 :] - elapsed[: len(posts) - count + 1]).min()
    exposure = (span + activity.feed.time_resolution) / activity.feed.active_duration
    return bool(
        exposure <= MAX_EXPOSURE
        and len(posts) * bdtrc(count - 2, len(posts) - 1, CHANCE_FACTOR * exposure) < level
    )


def _is_promotional_text(
    activity: Activity, posts: IntArray, is_in_ring: BoolArray, is_dedicated: bool
) -> bool:
    """Whether the message of `posts` has two more signs of promotion than of news.

    `is_dedicated` tells whether its accounts post little else.
    """
    feed, rows = activity.feed, activity.rows[posts]
    texts = {feed.clean_texts[row] for row in rows[:_MAX_SAMPLED_POSTS]}
    cue_counts = [count_promotion_cues(text) for text in texts]
    sign_count = min(np.median(cue_counts), 2) + is_dedicated
    is_poster = np.zeros_like(is_in_ring)
    is_poster[activity.accounts[posts]] = True

    def count_ring_sharers(names: Occurrences, name: str) -> int:
        """Return the ring accounts that post `name`; -1 if it is also in common use."""
        sharers = sort_unique(feed.author_ids[names.get_rows(name)])
        sharers = sharers[sharers >= 0]
        is_exclusive = (is_in_ring | is_poster)[sharers].mean() >= _MIN_EXCLUSIVE_SHARE
        return int(is_in_ring[sharers].sum()) if is_exclusive else -1

    ring_sharer_count = max(
        (
            count_ring_sharers(feed.cashtags, tag)
            for tag, count in feed.cashtags.count_names(rows).items()
            if 2 * count >= len(rows)
        ),
        default=-1,
    )
    sign_count += (ring_sharer_count >= 0) + (
        ring_sharer_count >= 2 or (ring_sharer_count >= 0 and activity.is_promoted[posts].all())
    )
    promotion_count = source_count = 0
    for link, count in feed.links.count_names(rows).items():
        is_ring_link = 2 * count >= len(rows) and count_ring_sharers(feed.links, link) >= 3
        if is_ring_link:  # unless the ring only joined a story
            item = np.array([bisect_left(feed.links.names, link)])
            is_ring_link = not activity.mark_brief_items(item)[0]
        if is_ring_link or is_promotional_link(link):
            promotion_count += count
        else:
            source_count += count
    if 2 * source_count >= len(rows):  # a story links to its source
        sign_count -= 2 - is_dedicated
    return bool(sign_count + 2 * (2 * promotion_count >= len(rows)) >= 2)
