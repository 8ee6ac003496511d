"""Tests of a group and of each of its members against chance.

A score is a negative log probability under the null hypothesis, less the log of the number of
alternatives searched (accounts, events), which makes it a Bonferroni-corrected p-value. Each post
is evidence for one event only, so a story's text, link and time count once.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from detector.analysis.campaigns.arrays import (
    BoolArray,
    IntArray,
    find_first_indices,
    mark_run_starts,
    rank_within_runs,
    sort_unique,
)
from detector.analysis.campaigns.coordination.activity import Activity, count_between, gather_rows
from detector.analysis.campaigns.coordination.events import (
    GroupEvents,
    count_same_phase,
    list_periods,
)
from detector.common.statistics import FloatArray

# Habits that the null hypothesis omits (time zones, shared topics) are allowed this factor.
CHANCE_FACTOR = 2
_GROUP_SCORE = np.log(1000)
_MEMBER_SCORE = np.log(50)
# Two coincidences are what chance gives an unrelated account most often, so they must be rarer.
_TWO_EVENT_PENALTY = np.log(50)
_LEADER_ODDS = 4  # against an unrelated post in an event being its first
_MIN_TIMING_EVENTS, _MIN_PAIR_TIMING_EVENTS = 3, 5


@dataclass(frozen=True)
class Participation:
    """One element for each post that is evidence, sorted by member and then by time."""

    members: IntArray
    """An index into the group's sorted accounts."""
    event_ids: IntArray
    posts: IntArray
    sizes: IntArray
    """The number of members in the post's event."""
    habit_chances: FloatArray
    """The chance of the post's time that the account's sessions and schedule alone give."""
    cashtag_posts: IntArray
    """Everybody's posts on the cashtag that most of `posts` carry; empty if there is none."""


def assign_posts(
    activity: Activity, members: IntArray, events: GroupEvents, is_usable: BoolArray
) -> Participation:
    """Assign each post of `members` to the largest of its `events` for which `is_usable`."""
    entries = np.flatnonzero((is_usable & (events.sizes > 1))[events.event_ids])
    event_ids = events.event_ids[entries]
    order = np.lexsort((event_ids, events.is_timing[event_ids], -events.sizes[event_ids]))
    posts, first = np.unique(events.posts[entries[order]], return_index=True)
    event_ids = event_ids[order][first]
    sizes = np.bincount(event_ids)[event_ids]
    kept = np.flatnonzero(sizes > 1)
    kept = kept[np.argsort(activity.accounts[posts[kept]], kind="stable")]
    posts, event_ids = posts[kept], event_ids[kept]
    cashtag_posts = _find_main_cashtag_posts(activity, posts)
    habit_chances = np.zeros(len(posts))
    if (is_timing := events.is_timing[event_ids]).any():
        history = events.member_posts[events.member_posts < len(activity.seconds)]
        timed = (activity, events, event_ids[is_timing], posts[is_timing])
        habit_chances[is_timing] = _compute_habit_chances(*timed, history)
        # A post on the group's cashtag can only be explained by the account's others on it.
        if (is_on_cashtag := np.isin(posts, cashtag_posts) & is_timing).any():
            history = np.union1d(np.intersect1d(history, cashtag_posts), posts[is_timing])
            chances = _compute_habit_chances(*timed, history)
            habit_chances[is_on_cashtag] = chances[is_on_cashtag[is_timing]]
    indices = np.searchsorted(members, activity.accounts[posts])
    return Participation(indices, event_ids, posts, sizes[kept], habit_chances, cashtag_posts)


def score_group(
    activity: Activity, members: IntArray, events: GroupEvents, participation: Participation
) -> tuple[float, int]:
    """Return the score of the group `members`, positive if significant, and the event size used.

    The null hypothesis shuffles authors among posts. It keeps every account's post count and every
    event's crowd, so neither busy accounts nor busy moments are evidence. Events with fewer members
    than the returned size were left out, as chance coincidences.
    """
    best = (-np.inf, 2)
    largest = int(participation.sizes.max(initial=0))
    cashtag_chances = _compute_cashtag_chances(activity, events, participation, events.crowds)
    for min_size in {2, max(2, -(-largest // 4)), max(2, -(-largest // 2))}:
        kept = participation.sizes >= min_size
        indices, event_ids = participation.members[kept], participation.event_ids[kept]
        chosen = sort_unique(event_ids)
        is_timing = events.is_timing[chosen]
        min_timing_events = _MIN_TIMING_EVENTS if len(members) > 2 else _MIN_PAIR_TIMING_EVENTS
        if (~is_timing).sum() < 2 and len(chosen) < min_timing_events:
            continue
        remaining = activity.post_counts[members[indices]] - rank_within_runs(indices)
        chances = remaining * events.crowds[event_ids] / len(activity)
        chances = CHANCE_FACTOR * np.minimum(chances, cashtag_chances[kept])
        chances = np.maximum(chances, participation.habit_chances[kept])
        scores = _score_members(indices, chances, len(members), len(chosen))
        totals = np.cumsum(np.sort(scores)[::-1]) - _compute_log_binomial(
            activity.repeat_account_count, np.arange(1, len(members) + 1)
        )
        score = float(totals[1:].max()) - _GROUP_SCORE
        for window, is_of_kind in ((events.window, is_timing), (0, ~is_timing)):
            if is_of_kind.any():
                rank = activity.get_crowd_ranks(window)[events.crowds[chosen[is_of_kind]].min()]
                score -= float(_compute_log_binomial(rank, is_of_kind.sum()))
        best = max(best, (score, min_size))
    return best


def mark_significant_members(
    activity: Activity, members: IntArray, events: GroupEvents, participation: Participation
) -> BoolArray:
    """Return which `members` take part in `events` more than an unrelated account would."""
    indices, event_ids = participation.members, participation.event_ids
    remaining = activity.post_counts[members[indices]] - rank_within_runs(indices)
    chances = remaining * events.outsider_counts[event_ids] / len(activity)
    chances = np.minimum(
        chances, _compute_cashtag_chances(activity, events, participation, events.outsider_counts)
    )
    chances = np.maximum(CHANCE_FACTOR * chances, participation.habit_chances)

    # The opportunities are the events that exist without the member, or else every lone post too.
    event_sizes = participation.sizes[find_first_indices(event_ids)]
    other_posts = len(events.member_posts) - activity.post_counts[members]
    grouped_posts = len(indices) - np.bincount(indices, minlength=len(members))
    opportunities = len(event_sizes) + other_posts - grouped_posts
    scores = _score_members(indices, chances, len(members), opportunities)
    for min_size in {3, max(3, -(-int(event_sizes.max(initial=0)) // 2))}:
        kept = participation.sizes >= min_size
        event_count = (event_sizes >= min_size - 1).sum() if min_size > 3 else len(event_sizes)
        scores = np.maximum(
            scores, _score_members(indices[kept], chances[kept], len(members), int(event_count))
        )
    scores += _score_leaders(events, participation, len(members))
    scores -= _TWO_EVENT_PENALTY * (np.bincount(indices, minlength=len(members)) == 2)
    return np.asarray(scores >= np.log(activity.repeat_account_count) + _MEMBER_SCORE)


def find_likely_members(activity: Activity, members: IntArray, events: GroupEvents) -> IntArray:
    """Return accounts outside `members` that share enough of their `events` to be worth testing."""
    min_size = max(2, -(-int(events.sizes.max(initial=0)) // 4))
    intervals = np.flatnonzero(events.is_timing & ~events.is_routine & (events.sizes >= min_size))
    first = np.searchsorted(activity.seconds, events.starts[intervals])
    interval_ids = np.repeat(intervals, events.crowds[intervals])
    interval_posts = np.repeat(first, events.crowds[intervals]) + rank_within_runs(interval_ids)
    # A link that a fifth of all posts carry tells nothing, and is slow to gather.
    item_events = np.flatnonzero(~events.is_timing & (events.crowds < max(len(activity) / 5, 100)))
    owners, item_posts = gather_rows(activity.posts_by_item, events.items[item_events])
    event_ids, posts = np.r_[item_events[owners], interval_ids], np.r_[item_posts, interval_posts]
    first = find_first_indices(activity.accounts[posts] * len(events.sizes) + event_ids)
    first = first[np.sort(find_first_indices(posts[first]))]
    event_ids, accounts = event_ids[first], activity.accounts[posts[first]]
    is_start = mark_run_starts(accounts)
    candidates, indices = accounts[is_start], np.cumsum(is_start) - 1
    counts = np.bincount(indices)
    remaining = activity.post_counts[accounts] - rank_within_runs(accounts)
    chances = remaining * events.crowds[event_ids] / len(activity)
    event_count = len(intervals) + (events.sizes[item_events] >= min_size).sum()
    scores = _score_members(indices, chances, len(candidates), np.maximum(event_count, counts))
    is_likely = scores >= np.log(activity.repeat_account_count) - 2
    is_likely |= (counts > 1) & (counts >= 0.6 * event_count) & (scores > 1)
    return np.setdiff1d(candidates[is_likely], members)


def _score_leaders(
    events: GroupEvents, participation: Participation, member_count: int
) -> FloatArray:
    """Return the added score of a member that posts first in every large timing event."""
    is_large = participation.sizes >= max(participation.sizes.max(initial=0) / 2, _LEADER_ODDS)
    entries = np.flatnonzero(is_large & events.is_timing[participation.event_ids])
    entries = entries[np.argsort(participation.posts[entries])]
    first = entries[find_first_indices(participation.event_ids[entries])]
    counts = np.bincount(participation.members[first], minlength=member_count)
    is_leader = counts >= max(len(first), _MIN_TIMING_EVENTS)
    return np.asarray(is_leader * counts * np.log(_LEADER_ODDS))


def _score_members(
    indices: IntArray, chances: FloatArray, member_count: int, opportunities: ArrayLike
) -> FloatArray:
    """Return each member's score for its events' `chances`; 0 for fewer than two events."""
    counts = np.bincount(indices, minlength=member_count)
    surprise = np.bincount(indices, -np.log(chances.clip(max=1)), member_count)
    scores, is_scored = np.zeros(member_count), counts > 1
    totals = np.broadcast_to(opportunities, member_count)[is_scored]
    scores[is_scored] = surprise[is_scored] - _compute_log_binomial(totals, counts[is_scored])
    return scores


def _compute_log_binomial(total: ArrayLike, count: ArrayLike) -> FloatArray:
    total, count = np.maximum(total, count), np.asarray(count)
    return np.asarray(gammaln(total + 1) - gammaln(count + 1) - gammaln(total - count + 1))


def _compute_habit_chances(
    activity: Activity, events: GroupEvents, event_ids: IntArray, posts: IntArray, history: IntArray
) -> FloatArray:
    """Return the chance that each of `posts` falls in its timing event by the account's habits.

    Soon after a post another is likely, and so is a post at a time of the hour, day or week at
    which the account also posts outside the group's events. `history` holds the sorted posts that
    show those habits, and includes `posts`.
    """
    window, seconds = events.window, activity.seconds[posts]
    first, last = np.full(len(events.starts), 2**60), np.zeros(len(events.starts), np.intp)
    np.minimum.at(first, event_ids, seconds)
    np.maximum.at(last, event_ids, seconds)
    sizes = np.bincount(event_ids)[event_ids]
    widths = ((last - first)[event_ids] * (sizes + 1) / (sizes - 1)).clip(window / 4, window)
    chances = widths / activity.compute_gaps(history)[np.searchsorted(history, posts)].clip(min=1)

    used_starts = events.starts[sort_unique(event_ids)]
    other_seconds = activity.seconds[history]
    others = history[count_between(used_starts, other_seconds - window, other_seconds) == 0]
    centres = events.starts[event_ids] + window // 2
    for period in list_periods(activity, window)[:2]:
        phases = activity.accounts[others] * 4 * period + activity.seconds[others] % period
        targets = activity.accounts[posts] * 4 * period + centres % period
        counts = count_same_phase(phases, targets, window // 2, period)
        period_count = activity.feed.active_duration / period
        chances = np.maximum(chances, CHANCE_FACTOR * counts / period_count)
    return np.asarray(chances)


def _find_main_cashtag_posts(activity: Activity, posts: IntArray) -> IntArray:
    counts = np.bincount(gather_rows(activity.cashtags_by_post, posts)[1])
    if 2 * counts.max(initial=0) <= len(posts):
        return posts[:0]
    return gather_rows(activity.posts_by_cashtag, counts.argmax(keepdims=True))[1]


def _compute_cashtag_chances(
    activity: Activity, events: GroupEvents, participation: Participation, crowds: np.ndarray
) -> FloatArray:
    """Return the chance of each post on the group's main cashtag in a timing event; else 1.

    Only the account's posts on that cashtag could have matched, so its other posts do not count.
    `crowds` holds the number of posts in each event that the null hypothesis keeps.
    """
    chances = np.ones(len(participation.posts))
    if not len(tag_posts := participation.cashtag_posts):
        return chances
    is_timing = events.is_timing[participation.event_ids]
    entries = np.flatnonzero(np.isin(participation.posts, tag_posts) & is_timing)
    is_member = np.isin(tag_posts, events.member_posts)
    outsider_posts = tag_posts[~is_member & (tag_posts < len(activity.seconds))]
    event_ids = participation.event_ids[entries]
    starts = events.starts[event_ids]
    outsiders = count_between(activity.seconds[outsider_posts], starts, starts + events.window)
    shares = np.maximum(outsiders / len(tag_posts), crowds[event_ids] / len(activity))
    accounts = activity.accounts[participation.posts[entries]]
    tag_accounts = np.sort(activity.accounts[tag_posts[is_member]])
    remaining = count_between(tag_accounts, accounts, accounts) - rank_within_runs(accounts)
    chances[entries] = remaining * shares
    return chances
