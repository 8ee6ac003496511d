"""The events of a group: intervals and items in which two or more of its accounts posted."""

from dataclasses import dataclass

import numpy as np

from detector.analysis.campaigns.arrays import BoolArray, IntArray, find_first_indices, sort_unique
from detector.analysis.campaigns.coordination.activity import (
    Activity,
    count_between,
    gather_rows,
    wrap_phases,
)
from detector.analysis.campaigns.feed import DAY, HOUR, MINUTE
from detector.common.statistics import FloatArray

_MIN_BACKGROUND = 0.1
_MIN_ROUTINE_EVENTS = 3
# A time of the hour, day or week is a routine if the group uses it in this share of periods.
_ROUTINE_SHARES = {HOUR: 0.6, DAY: 0.6, 7 * DAY: 0.75}


@dataclass(frozen=True)
class GroupEvents:
    """Timing events first, then item events. The first arrays have one element for each event."""

    window: int
    items: IntArray
    """The event's item, or -1 for a timing event."""
    starts: IntArray
    """Where the `window` seconds of a timing event start."""
    sizes: IntArray
    """The number of participating members."""
    crowds: IntArray
    """The number of posts by anybody."""
    outsider_counts: FloatArray
    """The number of posts by unrelated accounts, observed or expected, whichever is higher."""
    is_public: BoolArray
    """Whether outsiders took part more than members did, as in news or the opening bell."""
    is_routine: BoolArray
    """Whether the group posts at this time of most hours, days or weeks."""
    event_ids: IntArray
    posts: IntArray
    """With `event_ids`, each member's first post in each event."""
    member_posts: IntArray

    @property
    def is_timing(self) -> BoolArray:
        return self.items < 0


def find_events(
    activity: Activity, members: IntArray, window: int, ring_accounts: IntArray
) -> GroupEvents:
    """Return the events of the accounts `members`, with timing events of `window` seconds.

    A `window` of 0 gives item events only. `ring_accounts` do not count as outsiders, since the
    rings of one campaign often act together.
    """
    member_posts = activity.get_posts(members)
    insider_posts = activity.get_posts(np.union1d(members, ring_accounts))
    dated = member_posts[member_posts < len(activity.seconds)] if window else member_posts[:0]
    starts = _select_intervals(activity, dated, window)
    interval_ids = np.searchsorted(starts, activity.seconds[dated], "right") - 1
    is_inside = activity.seconds[dated] <= np.r_[starts + window, -np.inf][interval_ids]

    owners, post_items = gather_rows(activity.items_by_post, member_posts)
    items = sort_unique(post_items)
    event_ids = np.r_[interval_ids[is_inside], len(starts) + np.searchsorted(items, post_items)]
    posts = np.r_[dated[is_inside], member_posts[owners]]
    keys = event_ids * len(activity.post_counts) + activity.accounts[posts]
    first = find_first_indices(keys)
    event_ids, posts = event_ids[first], posts[first]
    sizes = np.bincount(event_ids, minlength=len(starts) + len(items))

    insider_seconds = activity.seconds[insider_posts[insider_posts < len(activity.seconds)]]

    def count_outsiders(padding: int) -> IntArray:
        interval = (starts - padding, starts + window + padding)
        return activity.count_posts_between(*interval) - count_between(insider_seconds, *interval)

    padding = max(HOUR, 3 * window)
    outsider_rate = (len(activity.seconds) - len(insider_seconds)) / activity.feed.active_duration
    timing_outsiders = count_outsiders(0)
    local_rates = (count_outsiders(padding) - timing_outsiders) / (2 * padding)
    background = np.r_[np.maximum(local_rates, outsider_rate) * window, np.zeros(len(items))]
    insider_items = np.sort(gather_rows(activity.items_by_post, insider_posts)[1])
    item_outsiders = activity.item_sizes[items] - count_between(insider_items, items, items)
    outsiders = np.r_[timing_outsiders, item_outsiders]
    crowds = np.r_[
        activity.count_posts_between(starts, starts + window), activity.item_sizes[items]
    ]
    is_routine = _mark_routines(activity, starts, window, insider_seconds)
    # Promoting one cashtag at the same hour every day is a campaign, not a market routine.
    promoted_counts = np.bincount(event_ids, activity.is_promoted[posts], len(sizes))
    is_routine &= (2 * promoted_counts <= sizes)[: len(starts)]
    is_public = outsiders - background > np.maximum(sizes, 3 * np.sqrt(background))
    # A short window cuts off a story's crowd, so its time is public if its text or link is.
    is_story = is_public[len(starts) :] & activity.mark_brief_items(items)
    is_story_post = np.zeros(len(member_posts), bool)
    is_story_post[owners[is_story[np.searchsorted(items, post_items)]]] = True
    is_on_story = is_story_post[np.searchsorted(member_posts, posts)] & ~activity.is_promoted[posts]
    story_counts = np.bincount(event_ids, is_on_story, len(sizes))
    is_public[: len(starts)] |= (2 * story_counts > sizes)[: len(starts)]
    return GroupEvents(
        window=window,
        items=np.r_[np.full(len(starts), -1), items],
        starts=starts,
        sizes=sizes,
        crowds=crowds,
        outsider_counts=np.maximum(outsiders, background).clip(min=_MIN_BACKGROUND),
        is_public=is_public,
        is_routine=np.r_[is_routine, np.zeros(len(items), bool)],
        event_ids=event_ids,
        posts=posts,
        member_posts=member_posts,
    )


def list_periods(activity: Activity, window: int) -> list[int]:
    """Return the schedule periods, in seconds, that the feed can show at `window` seconds."""
    longest = activity.feed.active_duration / (_MIN_ROUTINE_EVENTS - 1.1)
    return [period for period in _ROUTINE_SHARES if 4 * window <= period <= longest]


def count_same_phase(phases: IntArray, targets: IntArray, tolerance: int, period: int) -> IntArray:
    """Count the `phases` within `tolerance` of each of `targets`, on a circle of `period`.

    Both are offsets into blocks of 4 * `period`, so that one call can serve several accounts.
    """
    return count_between(wrap_phases(phases, period), targets - tolerance, targets + tolerance)


def _mark_routines(
    activity: Activity, starts: IntArray, window: int, insider_seconds: IntArray
) -> BoolArray:
    """Mark intervals at a time that the group uses in most periods, or that is busy every day."""
    is_routine = np.zeros(len(starts), bool)
    if len(starts) < _MIN_ROUTINE_EVENTS:
        return is_routine
    for period in list_periods(activity, window):
        # Arrival times vary around a schedule, so a short window gets a wider tolerance.
        tolerance = max(window // 2, min(period // 48, 600))
        counts = count_same_phase(starts % period, starts % period, tolerance, period)
        required = round(_ROUTINE_SHARES[period] * activity.feed.active_duration / period)
        is_routine |= counts >= max(required, _MIN_ROUTINE_EVENTS)
        if period == DAY and (is_recurring := counts >= _MIN_ROUTINE_EVENTS - 1).any():
            phases, insider_phases = (
                (starts + window // 2) % DAY,
                wrap_phases(insider_seconds % DAY, DAY),
            )
            near, around = (
                count_between(activity.daily_phases, phases - reach, phases + reach)
                - count_between(insider_phases, phases - reach, phases + reach)
                for reach in (max(window // 2, 2 * MINUTE), 2 * HOUR)
            )
            expected = around * max(window // 2, 2 * MINUTE) / (2 * HOUR)
            is_routine |= is_recurring & (near > 2 * expected + 3 * np.sqrt(expected) + 2)
    return is_routine


def _select_intervals(activity: Activity, posts: IntArray, window: int) -> IntArray:
    """Return the starts of disjoint intervals with several of `posts`, chosen densest first."""
    seconds = activity.seconds[posts]
    stops = np.searchsorted(seconds, seconds + window, "right")
    # An account's consecutive posts count once, which approximates counting distinct accounts.
    arrivals = np.r_[0, np.cumsum(activity.previous_gaps[posts] > window)]
    counts = 1 + arrivals[stops] - arrivals[1:]
    first = np.flatnonzero(stops - np.arange(len(posts)) > 1)
    spans = seconds[stops - 1] - seconds
    is_taken = bytearray(len(posts))
    chosen = []
    first = first[np.lexsort((spans[first], -counts[first]))]
    for index, stop in zip(first.tolist(), stops[first].tolist(), strict=True):
        if is_taken.find(1, index, stop) < 0:
            is_taken[index:stop] = b"\1" * (stop - index)
            chosen.append(index)
    chosen.sort()
    # Centred on its posts, but never reaching back to the previous interval's last post.
    earliest = np.r_[-(2**60), seconds[stops[chosen] - 1] + 1][:-1]
    return np.maximum(seconds[chosen] - (window - spans[chosen]) // 2, earliest)
