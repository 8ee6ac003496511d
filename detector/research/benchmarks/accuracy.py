"""Every accuracy figure on a model's card, from the `test`, `shift` and `wild` splits."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from detector.analysis.evaluation import metrics
from detector.common.exceptions import InputError
from detector.models.calibration import (
    DEFAULT_STRICTNESS,
    LENGTH_BANDS,
    STRICTNESS_LEVELS,
    get_length_band,
)
from detector.research.benchmarks import attributions, batches, robustness
from detector.scoring.detector import Detector
from detector.scoring.verdicts import assign_verdicts
from detector.training.corpus import has_known_family, sort_by_group

CASUAL_POSTS_PATH = Path(__file__).with_name("casual_posts.csv")
"""Model-written posts meant to pass as human. No recipe trains on their personas or subjects."""
RESAMPLE_COUNT = 200
_SPLITS = ("test", "shift", "wild")  # the last one present gives the headline figures
_MAX_TEST_POSTS = 5000
_MIN_SOURCE_POSTS = 200


def measure_accuracy(
    detector: Detector, corpus: pd.DataFrame, log: Callable[[str], None]
) -> dict[str, Any]:
    """Measure `detector` on the held-out splits of `corpus`, reporting progress to `log`."""
    splits = {}
    for split in _SPLITS:
        if (posts := corpus[corpus["split"] == split]).empty:
            continue
        if split == "test":
            posts = sort_by_group(posts).head(_MAX_TEST_POSTS)
        log(f"{detector.info.name}: scoring {len(posts):,} {split} posts")
        by_strictness = _score_at_each_strictness(detector, posts.reset_index(drop=True))
        scored = by_strictness[DEFAULT_STRICTNESS]
        splits[split] = _compute_split_metrics(scored, detector) | {
            "by_strictness": {
                str(strictness): _compute_rates(table)
                for strictness, table in by_strictness.items()
            },
        }
    if not splits:
        raise InputError("These posts have no test, shift or wild split to measure on.")
    log(f"{detector.info.name}: mixtures, disguises, attributions and int8")
    casual = _score_at_each_strictness(detector, pd.read_csv(CASUAL_POSTS_PATH, dtype=str))
    return {
        "fingerprint": detector.info.fingerprint,
        "headline_split": list(splits)[-1],
        "splits": splits,
        "casual": _compute_rates(casual[DEFAULT_STRICTNESS]),
        "share": batches.measure_prevalence_estimates(scored, detector.calibration),
        "share_by_source": batches.measure_prevalence_by_source(scored, detector.calibration),
        "edits": robustness.measure_edit_effects(detector, scored),
        "attributions": attributions.measure_attributions(detector, scored[["text", "label"]]),
        "int8": robustness.measure_quantisation_error(detector, scored),
    }


def _score_at_each_strictness(detector: Detector, posts: pd.DataFrame) -> dict[float, pd.DataFrame]:
    raw_scores = detector.compute_raw_scores(posts["text"].tolist())
    posts = posts.rename(columns={"family": "true_family"}).assign(words=raw_scores["words"])
    return {
        strictness: posts.assign(
            **assign_verdicts(raw_scores, detector.info, detector.calibration, strictness)
        )
        for strictness in STRICTNESS_LEVELS
    }


def _compute_split_metrics(posts: pd.DataFrame, detector: Detector) -> dict[str, Any]:
    is_ai = posts["label"] == "ai"
    slice_keys: dict[str, Any] = {
        "by_source": posts["source"],
        "by_length": pd.Categorical.from_codes(
            get_length_band(posts["words"].to_numpy()), pd.Index(LENGTH_BANDS)
        ),
        "by_generator": posts.get("generator", posts["true_family"]).where(is_ai),
    }
    slices: dict[str, Any] = {
        name: {str(key): _compute_rates(part) for key, part in posts.groupby(keys, observed=True)}
        for name, keys in slice_keys.items()
    }
    false_alarms = [
        rates["humans_accused"] | {"source": source}
        for source, rates in slices["by_source"].items()
        if rates["humans_accused"]["posts"] >= _MIN_SOURCE_POSTS
    ]
    recall_by_source = (posts["verdict"] == "ai")[is_ai].groupby(posts["source"]).mean()
    return {
        **slices,
        **_bootstrap_metrics(posts),
        **_compute_family_metrics(posts, detector.info.classes),
        "posts": len(posts),
        "ai_caught_mean_of_sources": recall_by_source.mean(),
        "unscored": metrics.estimate_rate(posts["verdict"] == "unscored"),
        "worst_source": max(false_alarms, key=lambda rate: rate["value"], default=None),
        "stages": posts["model"][posts["p_ai"].notna()].value_counts(normalize=True).to_dict(),
        "accounts": batches.measure_account_rates(posts, detector),
        "clusters": batches.measure_cluster_rates(posts),
    }


def _compute_family_metrics(posts: pd.DataFrame, classes: list[str]) -> dict[str, Any]:
    """Over the scored posts whose family is recorded: a name cannot be checked for the others."""
    known = posts[has_known_family(posts["true_family"]) & posts["p_ai"].notna()]
    flagged = known[known["verdict"] == "ai"]
    named = flagged[flagged["family"] != ""]
    top_column = known[[f"p_{name}" for name in classes[1:]]].idxmax(axis=1)
    return {
        "family_named": metrics.estimate_rate(flagged["family"] != ""),
        "family_named_right": metrics.estimate_rate(named["family"] == named["true_family"]),
        "top_family_right": metrics.estimate_rate(top_column == "p_" + known["true_family"]),
    }


def _compute_rates(posts: pd.DataFrame) -> dict[str, Any]:
    verdicts, is_ai = posts["verdict"], posts["label"] == "ai"
    return {
        "ai_caught": metrics.estimate_rate(verdicts[is_ai] == "ai"),
        "ai_cleared": metrics.estimate_rate(verdicts[is_ai] == "human"),
        "humans_accused": metrics.estimate_rate(verdicts[~is_ai] == "ai"),
        "inconclusive": metrics.estimate_rate(verdicts == "inconclusive"),
    }


def _bootstrap_metrics(posts: pd.DataFrame) -> dict[str, Any]:
    """Headline figures with 95% intervals, resampling whole groups (authors, or rewrites)."""
    is_ai, p_ai = (posts["label"] == "ai").to_numpy(), posts["p_ai"].to_numpy()
    is_flagged, is_cleared, is_inconclusive = (
        (posts["verdict"] == verdict).to_numpy() for verdict in ("ai", "human", "inconclusive")
    )

    def compute_metrics(rows: np.ndarray) -> dict[str, float]:
        scored = rows[~np.isnan(p_ai[rows])]
        ai_rows, human_rows = rows[is_ai[rows]], rows[~is_ai[rows]]
        return {
            "auc": metrics.compute_auc(is_ai[scored], p_ai[scored]),
            "recall_at_1_percent": metrics.compute_recall_at_fpr(is_ai[scored], p_ai[scored]),
            "calibration_error": metrics.compute_calibration_error(is_ai[scored], p_ai[scored]),
            "ai_caught": is_flagged[ai_rows].mean(),
            "ai_cleared": is_cleared[ai_rows].mean(),
            "humans_accused": is_flagged[human_rows].mean(),
            "inconclusive": is_inconclusive[rows].mean(),
        }

    group_ids, groups = pd.factorize(posts["group"])
    rng, all_rows = np.random.default_rng(0), np.arange(len(posts))
    group_counts = (
        np.bincount(rng.integers(len(groups), size=len(groups)), minlength=len(groups))
        for _ in range(RESAMPLE_COUNT)
    )
    resampled = pd.DataFrame(
        [compute_metrics(np.repeat(all_rows, counts[group_ids])) for counts in group_counts]
    )
    return {
        name: {
            "value": value,
            "low": resampled[name].quantile(0.025),
            "high": resampled[name].quantile(0.975),
        }
        for name, value in compute_metrics(all_rows).items()
    }
