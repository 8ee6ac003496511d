"""Accuracy of the same-writer comparison on real AI accounts."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from detector.analysis.campaigns.similarity import group_texts
from detector.analysis.campaigns.writers import (
    MAX_WRITER_POSTS,
    MIN_WRITER_POSTS,
    SAME_WRITER_MARGIN,
    compute_style_similarities,
    get_reference_similarity,
)
from detector.text.normalise import normalise_text

_HUMAN_ACCOUNT_COUNT = 80


def measure_writer_comparison(posts: pd.DataFrame) -> dict[str, Any] | None:
    """Split each AI account of `posts` in two, and compare halves within each source.

    `posts` are corpus rows whose `group` is an account. Two halves of one account are the same
    writer; halves of two accounts count as different, even if one program ran both.
    Returns None if no source has two AI accounts.
    """
    posts = posts[posts.groupby("group")["group"].transform("size") >= 2 * MIN_WRITER_POSTS]
    posts = posts.sample(frac=1, random_state=0)
    humans = posts.loc[posts["label"] == "human", "group"].unique()[:_HUMAN_ACCOUNT_COUNT]
    posts = posts[(posts["label"] == "ai") | posts["group"].isin(humans)]
    posts = posts.assign(clean=posts["text"].map(normalise_text))
    # One post for each cluster, so that no message is on both sides.
    posts = posts.assign(cluster=group_texts(posts["clean"].tolist()).cluster_ids)
    posts = posts.drop_duplicates("cluster").groupby("group").head(2 * MAX_WRITER_POSTS)
    accounts = [own for _, own in posts.groupby("group") if len(own) >= 2 * MIN_WRITER_POSTS]
    sources = {
        index: own["source"].iloc[0]
        for index, own in enumerate(accounts)
        if own["label"].iloc[0] == "ai"
    }
    different = [pair for pair in combinations(sources, 2) if sources[pair[0]] == sources[pair[1]]]
    if not different:
        return None
    similarities = compute_style_similarities(
        [own["clean"].iloc[half::2].tolist() for own in accounts for half in (0, 1)]
    )

    def is_called_same(first: int, second: int) -> bool:
        halves = similarities[[2 * first, 2 * second + 1]]
        is_other = ~np.isin(np.arange(len(similarities)) // 2, [first, second])
        reference = get_reference_similarity(halves[:, is_other])
        return bool(halves[0, 2 * second + 1] - reference >= SAME_WRITER_MARGIN)

    true_count = sum(is_called_same(index, index) for index in sources)
    false_count = sum(is_called_same(*pair) for pair in different)
    return {
        "same_pairs": len(sources),
        "same_pairs_called_same": true_count,
        "different_pairs": len(different),
        "different_pairs_called_same": false_count,
        "precision": true_count / max(true_count + false_count, 1),
    }
