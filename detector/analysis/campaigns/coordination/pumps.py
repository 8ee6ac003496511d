"""Groups that write most of a promoted cashtag's episodes.

Within an episode, repeated co-posting cannot be told from overlapping sessions, and a few slow
episodes are weak timing evidence. The evidence here is that the same accounts fill them.
"""

import numpy as np
from scipy.special import bdtrc

from detector.analysis.campaigns.arrays import IntArray, sort_unique, split_by_key
from detector.analysis.campaigns.coordination.activity import Activity, gather_rows
from detector.analysis.campaigns.coordination.messages import (
    MAX_EXPOSURE,
    SIGNIFICANCE,
    are_simultaneous,
)
from detector.analysis.campaigns.coordination.promotion import is_promotional_link
from detector.analysis.campaigns.coordination.significance import CHANCE_FACTOR
from detector.analysis.campaigns.feed import HOUR, MINUTE

_MIN_ACCOUNTS, _MIN_ACCOUNT_POSTS, _MIN_LINKING_ACCOUNTS = 5, 3, 3
_MIN_WRITTEN_SHARE = 0.7
_MAX_EPISODE_GAP = 30 * MINUTE


def find_pump_groups(activity: Activity, ring_accounts: IntArray) -> list[IntArray]:
    """Return groups outside `ring_accounts` that fill one episode of a promoted cashtag, or all."""
    is_taken = np.isin(np.arange(len(activity.post_counts)), ring_accounts)
    found = []
    for tag in activity.promoted_cashtags if HOUR in activity.windows else ():
        posts = gather_rows(activity.posts_by_cashtag, np.array([tag]))[1]
        posts = posts[(posts < len(activity.seconds)) & ~is_taken[activity.accounts[posts]]]
        episode_ids = np.cumsum(np.diff(activity.seconds[posts], prepend=0) > _MAX_EPISODE_GAP)
        episodes = split_by_key(posts, episode_ids, _MIN_ACCOUNTS)
        level = SIGNIFICANCE / max(len(posts), 1)
        candidates = [[own] for own in episodes if are_simultaneous(activity, own, level)]
        if len(episodes) > 1 and _are_concentrated(activity, episodes, len(posts), level):
            candidates.append(episodes)
        for candidate in candidates:
            members = _find_regular_accounts(activity, candidate)
            members = members[~is_taken[members]]
            if _is_pump(activity, members, np.concatenate(candidate)):
                is_taken[members] = True
                found.append(members)
    return found


def _are_concentrated(
    activity: Activity, episodes: list[IntArray], post_count: int, level: float
) -> bool:
    """Whether `episodes` hold more of a cashtag's `post_count` posts than their duration gives."""
    duration = sum(
        np.ptp(activity.seconds[own]) + activity.feed.time_resolution for own in episodes
    )
    exposure = duration / activity.feed.active_duration
    # The first and last post define an episode, so they are not evidence.
    inner_count = sum(len(own) - 2 for own in episodes)
    return bool(
        exposure <= MAX_EXPOSURE
        and bdtrc(inner_count - 1, post_count, CHANCE_FACTOR * exposure) < level
    )


def _find_regular_accounts(activity: Activity, episodes: list[IntArray]) -> IntArray:
    """Return the accounts with three posts in `episodes`, in three episodes or else in all."""
    accounts = [activity.accounts[own] for own in episodes]
    post_counts = np.bincount(np.concatenate(accounts))
    episode_counts = np.bincount(np.concatenate([*map(sort_unique, accounts)]))
    min_episode_count = min(len(episodes), _MIN_ACCOUNT_POSTS)
    return np.flatnonzero(
        (post_counts >= _MIN_ACCOUNT_POSTS) & (episode_counts >= min_episode_count)
    )


def _is_pump(activity: Activity, members: IntArray, posts: IntArray) -> bool:
    """Whether `members` write most of `posts`, and post little else or spread the promotion."""
    own = posts[np.isin(activity.accounts[posts], members)]
    if len(members) < _MIN_ACCOUNTS or len(own) < _MIN_WRITTEN_SHARE * len(posts):
        return False
    if (
        np.median(np.bincount(activity.accounts[own])[members] / activity.post_counts[members])
        >= 0.5
    ):
        return True
    owners, items = gather_rows(activity.items_by_post, own)
    linking_accounts = {
        account
        for account, item in zip(activity.accounts[own[owners]], items, strict=True)
        if item < activity.link_count and is_promotional_link(activity.feed.links.names[item])
    }
    return len(linking_accounts) >= _MIN_LINKING_ACCOUNTS
