"""Verdicts on accounts and rings, pooled over their distinct original posts."""

import numpy as np
import pandas as pd

from detector.analysis.campaigns.arrays import IntArray, split_by_key
from detector.analysis.campaigns.feed import Feed
from detector.common.statistics import logit, sigmoid
from detector.models.calibration import MAX_POST_LOG_ODDS, MIN_ACCOUNT_POSTS, Calibration

MIN_POSTS = MIN_ACCOUNT_POSTS
_MIXED_AI_RATE = 0.25
_OUTCOMES = (
    ("ai", ""),
    ("inconclusive", "some posts read as AI, but not enough to judge them all"),
    ("human", ""),
    ("inconclusive", f"fewer than {MIN_POSTS} distinct scored posts"),
    ("unscored", "no post could be scored"),
    ("unscored", "only reposts, which others wrote"),
)


def pool_verdicts(
    feed: Feed, group_ids: IntArray, calibration: Calibration, classes: list[str]
) -> pd.DataFrame:
    """Return one pooled verdict for each group, indexed by group id, strongest first.

    `group_ids` assigns each row of `feed` to a group, or to none with -1. Reposts are ignored, and
    near-duplicates within a group count once. `calibration` supplies the thresholds; `classes`
    are the model's, human first, and an empty list names no family.
    """
    posts = feed.posts
    family_columns = [f"p_{name}" for name in classes[1:]]
    scores = posts[family_columns].assign(
        group=group_ids,
        duplicate=feed.text_groups.duplicate_ids,
        log_odds=logit(posts["p_ai"].to_numpy()).clip(-MAX_POST_LOG_ODDS, MAX_POST_LOG_ODDS),
        is_ai=posts["verdict"] == "ai",
    )
    scores = scores[(group_ids >= 0) & feed.is_original & posts["p_ai"].notna()]
    distinct = scores.groupby(["group", "duplicate"]).mean()
    index = pd.RangeIndex(int(group_ids.max(initial=-1)) + 1)
    means = distinct[["log_odds", "is_ai"]].groupby("group").mean().reindex(index)
    distinct_groups = distinct.index.get_level_values("group").to_numpy(np.intp)
    distinct_counts = np.bincount(distinct_groups, minlength=len(index))
    log_odds = means["log_odds"].to_numpy(float)

    conditions = [
        ~np.isin(index, group_ids[feed.is_original]),
        distinct_counts == 0,
        distinct_counts < MIN_POSTS,
        log_odds > calibration.get_account_thresholds(distinct_counts.clip(min=1)),
        (log_odds >= calibration.human_below) | (means["is_ai"] >= _MIXED_AI_RATE),
    ]
    outcomes = np.select(conditions, [5, 4, 3, 0, 1], 2)
    families = np.full(len(index), "", dtype=object)
    ai_rows = np.flatnonzero(outcomes[distinct_groups] == 0)
    probabilities = distinct[family_columns].to_numpy()
    for rows in split_by_key(ai_rows, distinct_groups[ai_rows]):
        family = calibration.name_pooled_family(probabilities[rows], classes[1:])
        families[distinct_groups[rows[0]]] = family or ""
    verdicts, reasons = np.array(_OUTCOMES)[outcomes].T
    pooled = pd.DataFrame({"verdict": verdicts, "reason": reasons, "family": families}, dtype="str")
    pooled = pooled.assign(
        distinct_count=distinct_counts,
        ai_rate=means["is_ai"].to_numpy(float),
        typical_p_ai=sigmoid(log_odds),
    )
    return pooled.iloc[np.lexsort((-log_odds, outcomes))]


def summarise_accounts(feed: Feed, calibration: Calibration, classes: list[str]) -> pd.DataFrame:
    """Return one row for each author of `feed`; see `pool_verdicts` for the other parameters."""
    activity = feed.posts.groupby(feed.author_ids).agg(
        author=("author", "first"),
        post_count=("author", "size"),
        repost_count=("is_repost", "sum"),
        first_time=("time", "min"),
        last_time=("time", "max"),
    )
    accounts = pool_verdicts(feed, feed.author_ids, calibration, classes).join(activity)
    accounts.insert(0, "author", accounts.pop("author"))
    return accounts.reset_index(drop=True)
