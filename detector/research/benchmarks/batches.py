"""Accuracy of the findings that rest on many posts: AI share, accounts and clusters."""

from typing import Any

import numpy as np
import pandas as pd

from detector.analysis.campaigns.accounts import summarise_accounts
from detector.analysis.campaigns.feed import Feed
from detector.analysis.campaigns.prevalence import estimate_prevalence
from detector.analysis.campaigns.similarity import group_texts
from detector.analysis.evaluation.metrics import estimate_rate
from detector.models.calibration import Calibration
from detector.scoring.detector import Detector
from detector.text.normalise import normalise_text
from detector.training.corpus import has_known_family
from detector.training.families import ACCOUNT_POSTS

MIXTURE_POSTS, MIXTURE_COUNT = 1000, 200


def measure_prevalence_estimates(
    posts: pd.DataFrame, calibration: Calibration
) -> list[dict[str, Any]]:
    """Return `calibration`'s estimates for random batches of `posts` at several known AI shares."""
    mixtures = (_estimate_mixtures(posts, share, calibration) for share in (0.0, 0.05, 0.2, 0.5))
    return [mixture for mixture in mixtures if mixture]


def measure_prevalence_by_source(posts: pd.DataFrame, calibration: Calibration) -> dict[str, Any]:
    """Return `calibration`'s estimates for batches that are half one AI source of `posts`."""
    is_human = posts["label"] == "human"
    return {
        source: _estimate_mixtures(posts[is_human | (posts["source"] == source)], 0.5, calibration)
        for source in sorted(set(posts["source"][~is_human]))
    }


def _estimate_mixtures(
    posts: pd.DataFrame, ai_share: float, calibration: Calibration
) -> dict[str, Any] | None:
    human, ai = (posts["p_ai"][posts["label"] == label].dropna() for label in ("human", "ai"))
    if human.empty or ai.empty:
        return None
    rng, ai_count = np.random.default_rng(0), round(ai_share * MIXTURE_POSTS)
    mixtures = (
        np.r_[rng.choice(ai, ai_count), rng.choice(human, MIXTURE_POSTS - ai_count)]
        for _ in range(MIXTURE_COUNT)
    )
    estimates = pd.DataFrame(
        [vars(found) for p_ai in mixtures if (found := estimate_prevalence(p_ai, calibration))]
    )
    if estimates.empty:
        return None
    return {
        "true": ai_share,
        "covered": ((estimates["low"] <= ai_share) & (ai_share <= estimates["high"])).mean(),
        "value": estimates["estimate"].mean(),
        "low": estimates["low"].mean(),
        "high": estimates["high"].mean(),
    }


def measure_account_rates(posts: pd.DataFrame, detector: Detector) -> dict[str, Any]:
    """Return `detector`'s rates on the groups of `posts` that have ten posts of one label."""
    posts = posts.assign(author=posts["label"] + "/" + posts["group"])
    posts = posts[posts.groupby("author")["author"].transform("size") >= ACCOUNT_POSTS]
    undated = pd.Series(pd.NaT, posts.index, "datetime64[s, UTC]")
    feed = Feed(posts.assign(clean=posts["text"].map(normalise_text).astype("str"), time=undated))
    accounts = summarise_accounts(feed, detector.calibration, detector.info.classes)
    truth = posts.groupby("author")["true_family"].agg(lambda names: names.mode()[0])
    true_family = accounts["author"].map(truth).astype("str")
    is_flagged = accounts["verdict"] == "ai"
    is_checkable = is_flagged & has_known_family(true_family)
    is_named = accounts["family"] != ""
    return {
        "human_flagged": estimate_rate(is_flagged[true_family == "human"]),
        "ai_flagged": estimate_rate(is_flagged[true_family != "human"]),
        "family_named": estimate_rate(is_named[is_checkable]),
        "family_named_right": estimate_rate(
            (accounts["family"] == true_family)[is_checkable & is_named]
        ),
    }


def measure_cluster_rates(posts: pd.DataFrame) -> dict[str, Any] | None:
    """Return how often a rewrite is in its original's cluster, among all of `posts`."""
    if not {"id", "original_id"} <= set(posts.columns):
        return None
    cluster = pd.Series(group_texts([normalise_text(text) for text in posts["text"]]).cluster_ids)
    original_cluster = posts["original_id"].map(dict(zip(posts["id"], cluster, strict=True)))
    is_paired = original_cluster.notna()
    return {
        "pairs_found": estimate_rate(cluster[is_paired] == original_cluster[is_paired]),
        "humans_clustered": estimate_rate(
            cluster[posts["label"] == "human"].duplicated(keep=False)
        ),
        "largest": int(cluster.value_counts().max()),
    }
