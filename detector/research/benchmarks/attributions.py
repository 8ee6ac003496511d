"""Measure whether attributions agree with the verdict, and whether their top words matter."""

import time
from typing import Any

import numpy as np
import pandas as pd

from detector.analysis.evaluation.metrics import estimate_rate
from detector.scoring.attribution import ABLATION, MAX_CHARACTERS, AttributionMethod, explain_post
from detector.scoring.detector import Detector

DEFAULT_POST_COUNT = 200
_SCORING_CHUNK_SIZE = 50


def measure_attributions(
    detector: Detector,
    posts: pd.DataFrame,
    post_count: int = DEFAULT_POST_COUNT,
    method: AttributionMethod = ABLATION,
) -> dict[str, dict[str, Any]]:
    """Measure `method` on `post_count` of `posts` for each stage of `detector`, by stage name.

    `posts` has `text` and `label`, and is sampled with equal weight on each label. A stage is
    measured on posts that it decides, and is left out if there are none.
    """
    metrics = {}
    for stage_name, results in _sample_by_stage(detector, posts, post_count).groupby("model"):
        rows = [_measure_post(detector, result, method) for _, result in results.iterrows()]
        table = pd.DataFrame(rows)
        metrics[str(stage_name)] = {
            "sign_agrees": estimate_rate(table["sign_agrees"]),
            "faithful": estimate_rate(table["faithful"]),
            "weakens_more": estimate_rate(table["weakens_more"]),
            "mean_convergence_error": float(table["convergence_error"].abs().mean()),
            "median_cpu_seconds": float(table["cpu_seconds"].median()),
        }
    return metrics


def _sample_by_stage(detector: Detector, posts: pd.DataFrame, post_count: int) -> pd.DataFrame:
    """Return rows of `Detector.score` for at most `post_count` of `posts` from each stage."""
    explainable = posts[posts["text"].str.len() <= MAX_CHARACTERS].drop_duplicates("text")
    shuffled = explainable.sample(frac=1, random_state=0)
    # The labels alternate for as long as both have posts.
    order = np.argsort(shuffled.groupby("label").cumcount().to_numpy(), kind="stable")
    texts = shuffled["text"].iloc[order].tolist()
    sample = detector.score([])
    for start in range(0, len(texts), _SCORING_CHUNK_SIZE):
        results = detector.score(texts[start : start + _SCORING_CHUNK_SIZE], on_note=lambda _: None)
        sample = pd.concat([sample, results.dropna(subset="p_ai")])
        sample = sample.groupby("model").head(post_count)
        if len(sample) == post_count * len(detector.info.stages):
            break
    return sample


def _measure_post(
    detector: Detector, result: pd.Series, method: AttributionMethod
) -> dict[str, Any]:
    started = time.process_time()
    explanation = explain_post(
        result["text"],
        "ai",
        result,
        detector.info,
        detector.classifier,
        detector.calibration,
        method,
    )
    # An `ai` verdict lies above even odds, and a `human` verdict below.
    total = explanation.words["attribution"].sum()
    side, check = result["p_ai"] - 0.5, explanation.faithfulness
    return {
        "sign_agrees": bool(total * side > 0),
        "faithful": check.passed,
        "weakens_more": bool((check.without_random - check.without_top) * side > 0),
        "convergence_error": explanation.convergence_error,
        "cpu_seconds": time.process_time() - started,
    }
