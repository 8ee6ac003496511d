"""Bursts of posts, new accounts and AI posts, found by a scan statistic over many durations."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtrc  # the binomial tail, without the import time of scipy.stats

from detector.analysis.campaigns.arrays import BoolArray, IntArray, mark_run_starts, split_by_key
from detector.analysis.campaigns.feed import DAY, MINUTE, Feed
from detector.common.statistics import FloatArray

ALL_POSTS = "all posts"
MIN_BURST_POSTS = 5
_MIN_BURST_ACCOUNTS = 3
_MIN_RATE_RATIO = 4
_MAX_EXPOSURE = 0.25
_SIGNIFICANCE = 0.01
_MAX_FALSE_POSITIVE_RATE = 0.1  # polished human writing at the loosest strictness
_MIN_HISTORY_POSTS = 20
_DURATIONS = MINUTE * 2 ** np.arange(17)  # up to 45 days


@dataclass(frozen=True)
class Burst:
    """An interval in which a cashtag has far more posts of one kind than its usual rate gives."""

    cashtag: str
    """An upper-case cashtag, or `ALL_POSTS`."""
    kind: str
    """"volume", "new_accounts" or "ai"."""
    start: pd.Timestamp
    end: pd.Timestamp
    """The times of the first and last post."""
    post_count: int
    expected_count: float
    """The count that an even spread of the same posts over the batch would give."""
    accounts: tuple[str, ...]
    post_indices: tuple[int, ...]


def find_bursts(feed: Feed) -> list[Burst]:
    """Return the bursts of every cashtag of `feed` and of all posts, in time order.

    Reposts count in no burst, and copies of a text count once in an AI burst. A burst of all
    posts is omitted if half of its posts are in cashtag bursts of the same kind.
    """
    is_counted = feed.is_original & feed.is_dated
    tags = feed.cashtags.select_rows(is_counted)
    series = [
        (tags.names[tags.name_ids[indices[0]]], tags.rows[indices])
        for indices in split_by_key(np.arange(len(tags.rows)), tags.name_ids, MIN_BURST_POSTS)
    ]
    series.append((ALL_POSTS, np.flatnonzero(is_counted)))
    # Bonferroni correction: each post starts one window of each duration.
    test_count = sum(len(rows) for _, rows in series) * len(_DURATIONS)
    level = _SIGNIFICANCE / max(test_count, 1)
    is_ai = (feed.posts["verdict"] == "ai").to_numpy()
    kinds = {
        "volume": is_counted,
        "new_accounts": is_counted & feed.is_first_of_author,
        "ai": is_counted & feed.is_first_copy & is_ai,
    }
    bursts = []
    for kind, is_of_kind in kinds.items():
        # Early in a batch every account is new, so first posts are compared with each other.
        reference = feed.seconds[is_of_kind if kind == "new_accounts" else is_counted]
        is_reported = np.zeros(len(feed), bool)
        for cashtag, series_rows in series:
            rows = series_rows[is_of_kind[series_rows]]
            for burst_rows, expected_count in _scan_series(feed, rows, reference, level):
                accounts = feed.get_authors(burst_rows)
                if 0 < len(accounts) < _MIN_BURST_ACCOUNTS:
                    continue
                if cashtag == ALL_POSTS and is_reported[burst_rows].mean() >= 0.5:
                    continue
                if kind != "volume" and not _exceeds_base_rate(
                    feed, kind, burst_rows, series_rows, is_counted
                ):
                    continue
                is_reported[burst_rows] = True
                start, end = (feed.posts["time"].iloc[row] for row in burst_rows[[0, -1]])
                labels = feed.get_labels(burst_rows)
                bursts.append(
                    Burst(cashtag, kind, start, end, len(labels), expected_count, accounts, labels)
                )
    return sorted(bursts, key=lambda burst: burst.start)


def _scan_series(
    feed: Feed, rows: IntArray, reference: IntArray, level: float
) -> Iterator[tuple[IntArray, float]]:
    """Yield the rows and expected count of each burst among `rows`, at significance `level`.

    A window's exposure is the larger of its share of the feed's duration and its share of the
    other posts in `reference` (sorted seconds), which discounts busy hours.
    """
    if (total := len(rows)) < MIN_BURST_POSTS:
        return
    seconds = feed.seconds[rows]
    first, last = _list_windows(seconds, feed.time_resolution)
    counts = last - first + 1
    elapsed = feed.active_seconds[rows]
    exposure = (elapsed[last] - elapsed[first] + feed.time_resolution) / feed.active_duration
    if (other_total := len(reference) - total) > 0:
        before = np.searchsorted(reference, seconds, "left")
        through = np.searchsorted(reference, seconds, "right")
        other_counts = through[last] - before[first] - counts
        exposure = np.maximum(exposure, (other_counts - 1) / other_total)
    is_dense = (exposure <= _MAX_EXPOSURE) & (
        counts * (1 - exposure) >= _MIN_RATE_RATIO * (total - counts) * exposure
    )
    first, last, counts, exposure = (part[is_dense] for part in (first, last, counts, exposure))
    # The first and last post define the window, so they are not evidence.
    is_burst = bdtrc(counts - 3, total - 2, exposure) * counts < level
    if not is_burst.any():
        return
    is_burst[is_burst] = ~_is_daily_routine(feed, seconds, first[is_burst], last[is_burst])
    first, last, counts, exposure = (part[is_burst] for part in (first, last, counts, exposure))
    expected = exposure * total
    gains = counts * np.log(counts / expected) - (counts - expected) + np.log(level)
    for start, stop in _select_windows(seconds, first, last, gains.clip(min=1e-6)):
        share = (elapsed[stop] - elapsed[start] + feed.time_resolution) / feed.active_duration
        yield rows[start : stop + 1], float(share * total)


def _list_windows(seconds: IntArray, resolution: int) -> tuple[IntArray, IntArray]:
    """Return the first and last indices of the distinct windows that start at each timestamp."""
    first = np.flatnonzero(mark_run_starts(seconds))
    durations = np.append(resolution, _DURATIONS[resolution < _DURATIONS])
    last = seconds.searchsorted(seconds[first] + durations[:, None]) - 1
    is_kept = last >= first + MIN_BURST_POSTS - 1
    is_kept[1:] &= last[1:] > last[:-1]
    return np.repeat(first, is_kept.sum(axis=0)), last.T[is_kept.T]


def _is_daily_routine(feed: Feed, seconds: IntArray, first: IntArray, last: IntArray) -> BoolArray:
    """Whether the same time of day is about as busy on half of the nearby days with posts."""
    feed_seconds = feed.seconds[: np.count_nonzero(feed.is_dated)]
    padding = np.maximum((seconds[last] - seconds[first]) // 2, MINUTE)
    busy_days, observed_days = np.zeros((2, len(first)), int)
    for days in (*range(-7, 0), *range(1, 8)):
        start, end = seconds[first] + days * DAY - padding, seconds[last] + days * DAY + padding
        counts = np.searchsorted(seconds, end, "right") - np.searchsorted(seconds, start)
        busy_days += 3 * counts >= last - first + 1
        nearby = np.searchsorted(feed_seconds, [start - DAY // 4, end + DAY // 4])
        observed_days += nearby[1] > nearby[0]
    is_short = seconds[last] - seconds[first] < DAY // 2
    return np.asarray(is_short & (busy_days > 0) & (2 * busy_days >= observed_days))


def _select_windows(
    seconds: IntArray, first: IntArray, last: IntArray, gains: FloatArray
) -> list[tuple[int, int]]:
    """Return the disjoint windows of maximum total gain, with adjacent ones merged."""
    order = np.argsort(last, kind="stable")
    first, last, gains = first[order], last[order], gains[order]
    compatible_counts = np.searchsorted(last, first).tolist()
    best = [0.0]  # weighted interval scheduling
    for gain, count in zip(gains.tolist(), compatible_counts, strict=True):
        best.append(max(best[-1], best[count] + gain))
    windows: list[tuple[int, int]] = []
    index = len(first)
    while index > 0:
        if best[index] == best[index - 1]:
            index -= 1
            continue
        start, stop = int(first[index - 1]), int(last[index - 1])
        if windows:
            next_start, next_stop = windows[-1]
            duration = max(seconds[stop] - seconds[start], seconds[next_stop] - seconds[next_start])
            if seconds[next_start] - seconds[stop] <= duration:
                stop = windows.pop()[1]
        windows.append((start, stop))
        index = compatible_counts[index - 1]
    return windows[::-1]


def _exceeds_base_rate(
    feed: Feed, kind: str, burst_rows: IntArray, series_rows: IntArray, is_counted: BoolArray
) -> bool:
    """Whether an "ai" or "new_accounts" burst is more than the volume of its window explains."""
    start, stop = np.searchsorted(series_rows, [burst_rows[0], burst_rows[-1] + 1])
    window_rows = series_rows[start:stop]
    if kind == "ai":
        trial_count, rate = int(feed.is_first_copy[window_rows].sum()), _MAX_FALSE_POSITIVE_RATE
    else:
        # The first opening bell of a batch brings all its regulars, who only look new.
        window = np.array([start]), np.array([stop - 1])
        if _is_daily_routine(feed, feed.seconds[series_rows], *window)[0]:
            return False
        history = np.flatnonzero(is_counted[: burst_rows[0]])[-max(len(window_rows), 50) :]
        if len(history) < _MIN_HISTORY_POSTS:
            return False
        trial_count = len(feed.get_authors(window_rows))
        rate = (feed.is_first_of_author[history].sum() + 1) / (len(feed.get_authors(history)) + 2)
    return bool(bdtrc(len(burst_rows) - 1, trial_count, rate) < _SIGNIFICANCE)
