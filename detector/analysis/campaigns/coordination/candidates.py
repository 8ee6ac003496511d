"""Candidate groups: connected components of account pairs that coincide unexpectedly often.

The scores here only rank candidates. `significance` decides what is reported.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from detector.analysis.campaigns.arrays import (
    IntArray,
    find_components,
    find_neighbour_pairs,
    mark_repeated,
    mark_run_starts,
    rank_within_runs,
    sort_unique,
    split_by_key,
)
from detector.analysis.campaigns.coordination.activity import Activity
from detector.common.statistics import FloatArray

_NEIGHBOUR_COUNT = 16
# A larger component is cut to its strongest accounts; the search adds the others back.
_MIN_SEED_SIZE, _MAX_SEED_POSTS = 6, 500
# Multiples of the pair score at which chance links each account to about one other.
_THRESHOLD_FACTORS = (0.8, 1.15, 1.5, 2.0, 3.0)
_CONTENT, _TIME, _CASHTAG = range(3)


class PairCoincidences:
    """Pairs of posts that share an item or are close in time, for account pairs with several."""

    def __init__(self, activity: Activity) -> None:
        self._activity = activity
        self._is_eligible = activity.post_counts[activity.accounts] > 1
        self._pair_total = max(int(self._is_eligible.sum()) ** 2 / 2, 1)
        self._window_rates: dict[int, float] = {}
        parts = [*self._pair_by_item()]
        if activity.windows:
            parts += [*self._pair_by_time(), *self._pair_by_cashtag()]
        first, second, channels, weights = map(np.concatenate, zip(*parts, strict=True))
        del parts
        accounts = activity.accounts[first], activity.accounts[second]
        pairs = np.minimum(*accounts) * len(activity.post_counts) + np.maximum(*accounts)
        is_repeated = mark_repeated(pairs)
        kept = np.flatnonzero(is_repeated & (accounts[0] != accounts[1]))
        kept = kept[np.argsort(pairs[kept] * len(activity) + first[kept])]
        self._pairs, self._first = pairs[kept], first[kept]
        self._channels, self._weights = channels[kept], weights[kept]
        seconds = activity.feed.seconds[activity.rows]
        self._times = seconds[self._first]
        self._delays = seconds[second[kept]] - self._times

    def propose_groups(self, window: int) -> list[IntArray]:
        """Return groups of accounts to test at `window` seconds (0: content only), best first."""
        is_close = (self._channels == _CONTENT) | (self._delays < window + (window > 0))
        groups = self._find_groups(*self._score_pairs(np.flatnonzero(is_close), window))
        if window:  # in a dense feed, chance pairs in time bury the pairs on one cashtag
            kept = np.flatnonzero(is_close & (self._channels == _CASHTAG))
            groups |= self._find_groups(*self._score_pairs(kept, window))
        return [members for _, members in sorted(groups.values(), key=lambda group: -group[0])]

    def _find_groups(
        self, pairs: IntArray, scores: FloatArray
    ) -> dict[bytes, tuple[float, IntArray]]:
        """Return the strongest accounts of each component, with their mean strength."""
        account_count = len(self._activity.post_counts)
        chance_score = np.log(max(self._activity.repeat_account_count, 100))
        groups: dict[bytes, tuple[float, IntArray]] = {}
        for factor in _THRESHOLD_FACTORS:
            is_edge = scores >= factor * chance_score
            pairs, scores = pairs[is_edge], scores[is_edge]
            first, second = np.divmod(pairs, max(account_count, 1))
            components = find_components(account_count, first, second)
            strengths = np.bincount(np.r_[first, second], np.r_[scores, scores], account_count)
            linked = np.flatnonzero(strengths)
            for members in split_by_key(linked, components[linked]):
                if len(members) > _MIN_SEED_SIZE:
                    members = members[np.argsort(-strengths[members])]
                    totals = np.cumsum(self._activity.post_counts[members])
                    size = max(np.searchsorted(totals, _MAX_SEED_POSTS), _MIN_SEED_SIZE)
                    members = np.sort(members[:size])
                groups[members.tobytes()] = (float(strengths[members].mean()), members)
        return groups

    def _score_pairs(self, kept: IntArray, window: int) -> tuple[IntArray, FloatArray]:
        """Return each account pair and the negative log Poisson tail of its `kept` coincidences."""
        if not len(kept):
            return kept, np.zeros(0)
        rates = np.array([1, self._window_rates.get(window, 1), window])
        expected = self._weights[kept] * rates[self._channels[kept]]
        # Accounts that are both in a posting session coincide again soon by chance.
        gaps = np.diff(self._times[kept], prepend=0).clip(min=1)
        hazards = np.maximum(2 * self._delays[kept], window / 2) / gaps
        hazards[mark_run_starts(self._pairs[kept]) | (self._channels[kept] == _CONTENT)] = 0
        # One coincidence for each post, whichever channel makes it least likely.
        starts = np.flatnonzero(
            mark_run_starts(self._pairs[kept]) | mark_run_starts(self._first[kept])
        )
        pairs = self._pairs[kept[starts]]
        expected = np.minimum.reduceat(expected, starts) / (rank_within_runs(pairs) + 1)
        is_content = np.minimum.reduceat(self._channels[kept], starts) == _CONTENT
        chances = np.maximum(expected, np.where(is_content, 0, hazards[starts])).clip(1e-12, 1)
        starts = np.flatnonzero(mark_run_starts(pairs))
        is_repeated = np.diff(starts, append=len(pairs)) > 1
        return pairs[starts][is_repeated], np.add.reduceat(-np.log(chances), starts)[is_repeated]

    def _pair_by_item(self) -> Iterator[tuple[np.ndarray, ...]]:
        activity = self._activity
        entries = activity.posts_by_item.tocoo()
        items, posts = entries.row.astype(np.intp), entries.col.astype(np.intp)
        keys = items * len(activity.post_counts) + activity.accounts[posts]
        is_kept = self._is_eligible[posts] & ~pd.Series(keys).duplicated().to_numpy()
        items, posts = items[is_kept], posts[is_kept]
        sizes = np.bincount(items)
        # The chance that two random posts share an item of at most this size.
        rates = np.cumsum(np.bincount(sizes, sizes * (sizes - 1) / 2)) / self._pair_total
        post_counts = activity.post_counts[activity.accounts[posts]]
        for first, second in find_neighbour_pairs(items, _NEIGHBOUR_COUNT):
            weights = post_counts[first] * post_counts[second] * rates[sizes[items[first]]]
            yield _pack(posts[first], posts[second], _CONTENT, weights)

    def _pair_by_time(self) -> Iterator[tuple[np.ndarray, ...]]:
        activity = self._activity
        posts = np.flatnonzero(self._is_eligible[: len(activity.seconds)])
        seconds, post_counts = (
            activity.seconds[posts],
            activity.post_counts[activity.accounts[posts]],
        )
        for window in activity.windows:
            followers = np.searchsorted(seconds, seconds + window, "right") - np.arange(len(posts))
            pair_count = (followers - 1).clip(max=_NEIGHBOUR_COUNT).sum()
            self._window_rates[window] = float(pair_count / self._pair_total)
        for first, second in find_neighbour_pairs(np.zeros_like(posts), _NEIGHBOUR_COUNT):
            is_close = seconds[second] - seconds[first] <= activity.windows[-1]
            first, second = first[is_close], second[is_close]
            yield _pack(
                posts[first], posts[second], _TIME, post_counts[first] * post_counts[second]
            )

    def _pair_by_cashtag(self) -> Iterator[tuple[np.ndarray, ...]]:
        """Pair posts on one cashtag, which a dense feed separates by many unrelated posts."""
        activity = self._activity
        entries = activity.posts_by_cashtag.tocoo()
        is_dated = entries.col < len(activity.seconds)
        tags, posts = entries.row[is_dated].astype(np.intp), entries.col[is_dated].astype(np.intp)
        keys = tags * len(activity.post_counts) + activity.accounts[posts]
        key_ids = np.searchsorted(sort_unique(keys), keys)
        post_counts = np.bincount(key_ids)[key_ids]
        # Only a post's rarest cashtag is used, so that lists of cashtags do not multiply pairs.
        order = np.lexsort((np.bincount(tags)[tags], post_counts < 2, posts))
        kept = np.sort(order[mark_run_starts(posts[order])])
        kept = kept[post_counts[kept] > 1]
        tags, posts, post_counts = tags[kept], posts[kept], post_counts[kept]
        seconds = activity.seconds[posts]
        for first, second in find_neighbour_pairs(tags, _NEIGHBOUR_COUNT // 2):
            is_close = seconds[second] - seconds[first] <= activity.windows[-1]
            first, second = first[is_close], second[is_close]
            weights = 4 * post_counts[first] * post_counts[second] / activity.feed.active_duration
            yield _pack(posts[first], posts[second], _CASHTAG, weights)


def _pack(
    first: IntArray, second: IntArray, channel: int, weights: np.ndarray
) -> tuple[np.ndarray, ...]:
    channels = np.full(len(first), channel, np.int8)
    return first.astype(np.int32), second.astype(np.int32), channels, weights.astype(np.float32)
