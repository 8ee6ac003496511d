"""Post counts per period, for a cashtag or for all posts."""

import numpy as np
import pandas as pd

from detector.analysis.campaigns.arrays import IntArray
from detector.analysis.campaigns.feed import Feed

MAX_PERIOD_COUNT = 120
_PERIODS = ("1min", "5min", "15min", "1h", "3h", "6h", "1D", "7D", "30D", "365D")


def find_main_range(feed: Feed) -> tuple[pd.Timestamp, pd.Timestamp]:
    """Return the times of the first and last dated post of `feed`, ignoring isolated ones.

    A post is isolated if it is among a few that lie further from the rest than the rest's span.
    """
    seconds = feed.seconds[feed.is_dated]
    margin = min(max(len(seconds) // 20, 1), (len(seconds) - 1) // 3)
    first, last = margin, len(seconds) - 1 - margin
    is_break = np.diff(seconds) > max(feed.max_gap, seconds[last] - seconds[first])
    breaks = np.flatnonzero(is_break)
    first = int(breaks[breaks < first].max(initial=-1)) + 1
    last = int(breaks[breaks >= last].min(initial=len(seconds) - 1))
    return feed.posts["time"].iloc[first], feed.posts["time"].iloc[last]


def build_timeline(
    feed: Feed,
    rows: IntArray,
    start: pd.Timestamp | None = None,
    end: pd.Timestamp | None = None,
    period: pd.Timedelta | str | None = None,
) -> pd.DataFrame:
    """Count the `rows` of `feed` from `start` to `end` inclusive in each non-empty `period`.

    The range defaults to `find_main_range`, and `period` to the shortest that divides the range
    into at most `MAX_PERIOD_COUNT` parts.
    """
    posts = feed.posts.iloc[rows]
    counts = pd.DataFrame(
        {
            "start": posts["time"],
            "post_count": 1,
            "repost_count": posts["is_repost"],
            "ai_count": (posts["verdict"] == "ai") & feed.is_first_copy[rows],
            "new_account_count": feed.is_first_of_author[rows],
        }
    )
    if feed.is_dated.any():
        first, last = find_main_range(feed)
        start, end = start or first, end or last
        counts = counts[counts["start"].between(start, end)]
        shortest = max((end - start) / MAX_PERIOD_COUNT, pd.Timedelta(seconds=feed.time_resolution))
        period = period or next((step for step in _PERIODS if pd.Timedelta(step) >= shortest), None)
    step = pd.Timedelta(period or _PERIODS[-1])
    timeline = counts.assign(start=counts["start"].dt.floor(step)).groupby("start").sum()
    timeline = timeline.astype(int).reset_index()
    timeline.insert(1, "end", timeline["start"] + step)
    return timeline
