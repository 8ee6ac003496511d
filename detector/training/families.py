"""Calibrate the family probabilities, and decide which families may be named.

In a corpus of many sources a family is confounded with its topic, so only sources that training
never saw show whether a name is reliable.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from detector.common.statistics import FloatArray, compute_wilson_interval
from detector.models.calibration import apply_temperature
from detector.models.classifier import Scores
from detector.training.corpus import UNKNOWN_FAMILY, has_known_family
from detector.training.job import TrainingJob

REQUIRED_PRECISION = 0.8
ACCOUNT_POSTS = 10
_PROBABILITY_LEVELS = (0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_MIN_PREDICTIONS = 20
_TEMPERATURE_BOUNDS = (0.5, 20.0)
_MIN_PROBABILITY = 1e-12


def fit_family_parameters(job: TrainingJob, scores: Scores, stage_count: int) -> dict[str, Any]:
    """Return the family fields of a `Calibration`, from the `scores` of `job`'s `val` posts."""
    is_known = (
        has_known_family(job.val["family"]) & job.val["family"].isin(job.classes)
    ).to_numpy()
    if job.recipe.family_trial:
        trial = json.loads(Path(job.recipe.family_trial).read_text(encoding="utf-8"))
        # The trial's networks are trained for less long, so their temperature does not transfer.
        # The spread of their calibrated logits does.
        is_ai = (job.val["label"] == "ai").to_numpy()
        stages = (scores.families[is_ai & (scores.stage == stage)] for stage in range(stage_count))
        temperatures = [
            _compute_logit_spread(rows) / trial["logit_spread"] if len(rows) else 1.0
            for rows in stages
        ]
    elif is_known.any():
        trial = evaluate_naming(job.val[is_known], scores.families[is_known], job.classes[1:])
        temperatures = [trial["temperature"]] * stage_count
        # With one source every family had the same task, so `val` is a fair trial.
        if job.train["source"][job.train["label"] == "ai"].nunique() > 1:
            return {"family_temperatures": temperatures}
    else:
        return {}
    return {
        "family_temperatures": temperatures,
        "named_families": trial["named"],
        "account_families": trial["account_named"],
    }


def evaluate_naming(
    posts: pd.DataFrame, probabilities: FloatArray, families: list[str]
) -> dict[str, Any]:
    """Fit a temperature and naming thresholds to the raw family `probabilities` of `posts`.

    Every post is of one of `families`. Each pair of source and family has the same weight.
    """
    posts = posts[["source", "family"]].reset_index(drop=True)
    weights = _compute_cell_weights(posts)
    true_entries = (posts.index, pd.Index(families).get_indexer(pd.Index(posts["family"])))

    def compute_log_loss(temperature: float) -> float:
        likelihoods = apply_temperature(probabilities, temperature)[true_entries]
        return -float(np.average(np.log(likelihoods + _MIN_PROBABILITY), weights=weights))

    temperature = float(minimize_scalar(compute_log_loss, bounds=_TEMPERATURE_BOUNDS).x)
    by_post = pd.DataFrame(apply_temperature(probabilities, temperature), columns=families)
    account = posts.groupby(["source", "family"]).cumcount() // ACCOUNT_POSTS
    accounts = by_post.groupby([posts["source"], posts["family"], account])
    by_account = accounts.mean()[accounts.size() == ACCOUNT_POSTS]
    post_predictions = _predict_families(posts, by_post)
    account_predictions = _predict_families(by_account.index.to_frame(), by_account)
    accuracy = post_predictions.groupby("source")["is_correct"].mean()
    return {
        "temperature": temperature,
        "logit_spread": _compute_logit_spread(probabilities) / temperature,
        "accuracy_by_source": accuracy.round(3).to_dict(),
        "named": _select_thresholds(post_predictions),
        "account_named": _select_thresholds(account_predictions),
    }


def _compute_logit_spread(probabilities: FloatArray) -> float:
    """The standard deviation of a post's logits, as a mean over posts."""
    return float(np.log(probabilities + _MIN_PROBABILITY).std(axis=1).mean())


def _compute_cell_weights(rows: pd.DataFrame) -> pd.Series[float]:
    return 1 / rows.groupby(["source", "family"])["family"].transform("size")


def _predict_families(truth: pd.DataFrame, probabilities: pd.DataFrame) -> pd.DataFrame:
    rows = truth[["source", "family"]].reset_index(drop=True)
    predicted = probabilities.columns[probabilities.to_numpy().argmax(axis=1)]
    return rows.assign(
        predicted=predicted,
        probability=probabilities.max(axis=1).to_numpy(),
        is_correct=rows["family"] == predicted,
        weight=_compute_cell_weights(rows),
    )


def _select_thresholds(predictions: pd.DataFrame) -> dict[str, float]:
    """For each family, the lowest probability at which its name is reliable."""
    # One source's success may be its topic's, so a second must confirm it where there is one.
    required_sources = min(2, predictions["source"].nunique())
    thresholds = {}
    for family, rows in predictions.groupby("predicted"):
        for level in _PROBABILITY_LEVELS if family != UNKNOWN_FAMILY else ():
            named = rows[rows["probability"] >= level]
            if len(named) < _MIN_PREDICTIONS:
                break
            precision = np.average(named["is_correct"], weights=named["weight"])
            lower_bound, _ = compute_wilson_interval(round(precision * len(named)), len(named))
            source_count = named["source"][named["is_correct"]].nunique()
            if lower_bound >= REQUIRED_PRECISION and source_count >= required_sources:
                thresholds[str(family)] = level
                break
    return thresholds
