"""The search itself: refine each candidate group, test it, and make the results disjoint."""

from dataclasses import dataclass

import numpy as np

from detector.analysis.campaigns.arrays import IntArray
from detector.analysis.campaigns.coordination.activity import Activity
from detector.analysis.campaigns.coordination.candidates import PairCoincidences
from detector.analysis.campaigns.coordination.events import find_events
from detector.analysis.campaigns.coordination.messages import (
    add_pasting_accounts,
    find_message_groups,
)
from detector.analysis.campaigns.coordination.pumps import find_pump_groups
from detector.analysis.campaigns.coordination.significance import (
    assign_posts,
    find_likely_members,
    mark_significant_members,
    score_group,
)

_MAX_REJECTED_CANDIDATES = 40  # for each window; accepted ones do not count
_GROWTH_ROUNDS = 3


@dataclass(frozen=True)
class _Group:
    members: IntArray
    window: int
    score: float


def find_coordinated_groups(activity: Activity) -> list[IntArray]:
    """Return disjoint groups of account ids of `activity` that act together beyond chance."""
    if activity.post_counts.astype(bool).sum() < 2:
        return []
    coincidences = PairCoincidences(activity)
    groups: list[_Group] = []
    is_in_ring = np.zeros(len(activity.post_counts), bool)
    for window in (0, *activity.windows):
        ring_accounts, rejected_count = np.flatnonzero(is_in_ring), 0
        for seed in coincidences.propose_groups(window):
            members = _grow_group(activity, seed, window, ring_accounts)
            if group := _test_group(activity, members, window, ring_accounts):
                groups.append(group)
                is_in_ring[group.members] = True
            elif (rejected_count := rejected_count + 1) == _MAX_REJECTED_CANDIDATES:
                break
    ring_accounts = np.flatnonzero(is_in_ring)
    rings = _separate_groups(activity, groups, ring_accounts)
    if rings:
        rings = add_pasting_accounts(activity, rings)
    rings += find_message_groups(activity, np.concatenate([ring_accounts, *rings]))
    if pumps := find_pump_groups(activity, np.concatenate([ring_accounts, *rings])):
        # A pasted message on a pump's cashtag is now known to be a promotion.
        rings += [*pumps, *find_message_groups(activity, np.concatenate([*rings, *pumps]))]
    return rings


def _grow_group(
    activity: Activity, members: IntArray, window: int, ring_accounts: IntArray
) -> IntArray:
    """Alternately add likely accounts to `members` and remove the insignificant ones."""
    tested = members
    for round_index in range(_GROWTH_ROUNDS):
        events = find_events(activity, members, window, ring_accounts)
        added = np.setdiff1d(find_likely_members(activity, members, events), tested)
        if round_index and not len(added):
            break
        tested, members = np.union1d(tested, added), np.union1d(members, added)
        # Until the group is complete, its missing members make its events look public.
        events = find_events(activity, members, window, ring_accounts) if len(added) else events
        participation = assign_posts(activity, members, events, ~events.is_routine)
        members = members[mark_significant_members(activity, members, events, participation)]
        if len(members) < 2:
            break
    return members


def _test_group(
    activity: Activity, members: IntArray, window: int, ring_accounts: IntArray
) -> _Group | None:
    """Remove insignificant `members` until none is left; return the rest if significant."""
    while len(members) > 1:
        events = find_events(activity, members, window, ring_accounts)
        is_usable = ~(events.is_routine | events.is_public)
        participation = assign_posts(activity, members, events, is_usable)
        is_significant = mark_significant_members(activity, members, events, participation)
        if is_significant.all():
            score, _ = score_group(activity, members, events, participation)
            return _Group(members, window, score) if score > 0 else None
        members = members[is_significant]
    return None


def _separate_groups(
    activity: Activity, groups: list[_Group], ring_accounts: IntArray
) -> list[IntArray]:
    """Assign each account of the overlapping `groups` to one ring, tightest group first.

    What a group adds to earlier rings is a ring of its own if it is significant without them.
    """
    ring_ids = np.full(len(activity.post_counts), -1)
    for index, group in enumerate(sorted(groups, key=lambda one: -one.score / len(one.members))):
        earlier_ids = ring_ids[group.members]
        added, ring_id = group.members[earlier_ids < 0], index
        if len(added) < len(group.members):
            others = np.setdiff1d(ring_accounts, group.members)
            if not _test_group(activity, added, group.window, others):
                ring_id = int(np.bincount(earlier_ids[earlier_ids >= 0]).argmax())
        ring_ids[added] = ring_id
    return [np.flatnonzero(ring_ids == ring_id) for ring_id in np.unique(ring_ids[ring_ids >= 0])]
