"""Clusters of original posts with the same or reworded text."""

import numpy as np
import pandas as pd

from detector.analysis.campaigns.arrays import split_by_key
from detector.analysis.campaigns.feed import Feed


def summarise_clusters(feed: Feed) -> pd.DataFrame:
    """Return one row for each cluster of two or more posts of `feed`, most accounts first."""
    cluster_ids = feed.text_groups.cluster_ids
    sizes = np.bincount(cluster_ids, weights=feed.is_original)
    rows = np.flatnonzero(feed.is_original & (sizes[cluster_ids] > 1))
    posts = feed.posts.iloc[rows]
    posts = posts.assign(cluster=cluster_ids[rows], is_ai=posts["verdict"] == "ai")
    clusters = posts.groupby("cluster").agg(
        post_count=("is_ai", "size"),
        wording_count=("clean", "nunique"),
        ai_rate=("is_ai", "mean"),
        first_time=("time", "min"),
        last_time=("time", "max"),
        example=("text", "first"),
    )
    accounts = [feed.get_authors(members) for members in split_by_key(rows, cluster_ids[rows])]
    clusters.insert(1, "account_count", np.array([len(authors) for authors in accounts], int))
    clusters.insert(2, "accounts", pd.Series(accounts, clusters.index, object))
    order = ["account_count", "post_count"]
    return clusters.sort_values(order, ascending=False, kind="stable").reset_index()
