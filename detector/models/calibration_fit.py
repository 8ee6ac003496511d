"""Fit a model's calibration on labelled posts, and refit it on an analyst's known-human posts."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from sklearn.linear_model import LogisticRegression

from detector.common.exceptions import InputError
from detector.common.statistics import FloatArray, compute_wilson_interval
from detector.models.calibration import (
    LENGTH_BANDS,
    MAX_POST_LOG_ODDS,
    MIN_ACCOUNT_POSTS,
    STRICTNESS_LEVELS,
    Calibration,
    get_length_band,
)
from detector.models.classifier import Scores
from detector.text.words import count_words

MIN_KNOWN_HUMAN = 100
_CONFIDENCE = 0.95
_TARGET_FALSE_NEGATIVE_RATE = 0.05
_MAX_INCONCLUSIVE_HUMAN_RATE = 0.25
_PREVALENCE_FALSE_POSITIVE_RATE = 0.03
_ACCOUNT_FALSE_POSITIVE_RATE = 0.005
_MIN_SOURCE_POSTS = 200
_MIN_SOURCES = 5
_MIN_AUTHORS = 20
_PERCENTILES = np.linspace(0, 1, 101)


def fit_calibration(
    posts: pd.DataFrame, scores: Scores, fingerprint: str, stage_count: int = 1
) -> Calibration:
    """Fit the calibration of the model `fingerprint`, of `stage_count` stages, but for families.

    `posts` has `label`, `source`, `group` and `clean`, and `scores` has its raw scores.
    """
    is_ai = (posts["label"] == "ai").to_numpy()
    weights = compute_source_weights(posts)
    scalings = [
        _fit_platt_scaling(scores.ai[in_stage], is_ai[in_stage], weights[in_stage])
        for in_stage in (scores.stage == stage for stage in range(stage_count))
    ]
    slopes, intercepts = np.array(scalings).T
    log_odds = scores.ai * slopes[scores.stage] + intercepts[scores.stage]

    band = get_length_band(posts["clean"].map(count_words).to_numpy())
    offsets = _fit_length_offsets(log_odds[~is_ai], band[~is_ai])
    margin = log_odds - offsets[band]
    human_sources = posts["source"].to_numpy()[~is_ai]
    # Few AI posts may be called human, but a weak model must still clear most human ones.
    human_below = max(
        _compute_weighted_quantile(log_odds[is_ai], _TARGET_FALSE_NEGATIVE_RATE, weights[is_ai]),
        float(np.quantile(log_odds[~is_ai], 1 - _MAX_INCONCLUSIVE_HUMAN_RATE)),
    )
    share_threshold = float(np.quantile(log_odds[~is_ai], 1 - _PREVALENCE_FALSE_POSITIVE_RATE))
    outcomes = posts.assign(is_above=log_odds > share_threshold, weight=weights)
    authors = _summarise_authors(log_odds[~is_ai], posts["group"].to_numpy()[~is_ai])
    calibration = Calibration(
        fingerprint,
        f"{len(posts):,} labelled posts",
        slopes.tolist(),
        intercepts.tolist(),
        {
            str(rate): _fit_threshold(margin[~is_ai], human_sources, rate)
            for rate in STRICTNESS_LEVELS
        },
        offsets.tolist(),
        min(human_below, 0.0),
        [
            _compute_weighted_quantile(margin[is_ai], level, weights[is_ai])
            for level in _PERCENTILES
        ],
        share_threshold,
        _estimate_rate_across_sources(outcomes[~is_ai]),
        _estimate_rate_across_sources(outcomes[is_ai]),
        *_fit_author_model(log_odds[~is_ai], authors),
        named_families={},
    )
    return _fit_account_threshold(calibration, authors)


def refit_calibration(
    shipped: Calibration, odds: FloatArray, words: NDArray[np.integer]
) -> Calibration:
    """Refit on the log-odds of known-human posts, against the AI posts that `shipped` knows.

    A threshold rises as soon as these posts ask for it, and falls only on enough evidence.
    """
    if len(odds) < MIN_KNOWN_HUMAN:
        raise InputError(
            f"Recalibration needs {MIN_KNOWN_HUMAN} different known-human posts that can be "
            f"scored; there are {len(odds)}."
        )
    margin = odds - np.array(shipped.length_offsets)[get_length_band(words)]
    ai = np.array(shipped.ai_quantiles[1:-1])
    if np.median(margin) >= np.quantile(ai, 0.25):
        raise InputError("Most of these posts score like AI, so they cannot serve as known-human.")
    weights = np.r_[np.full(len(odds), 0.5 / len(odds)), np.full(len(ai), 0.5 / len(ai))]
    slope, intercept = _fit_platt_scaling(
        np.r_[odds, ai], np.arange(len(weights)) >= len(odds), weights
    )

    def rescale_log_odds(value: float) -> float:
        return value * slope + intercept

    def fit_threshold(rate: float) -> float:
        needed = np.sort(margin)[min(int(np.ceil((len(odds) + 1) * (1 - rate))), len(odds)) - 1]
        enough = (1 - rate) ** len(odds) <= 1 - _CONFIDENCE
        ceiling = _compute_upper_bound(margin, rate) if enough else np.inf
        return float(max(needed, min(shipped.get_threshold(rate), ceiling)))

    above = odds > shipped.share_threshold
    low, high = compute_wilson_interval(above.sum(), len(odds))
    typical = float(np.clip(odds, -MAX_POST_LOG_ODDS, MAX_POST_LOG_ODDS).mean())
    return replace(
        shipped,
        basis=f"{len(odds):,} of your known-human posts",
        slopes=[value * slope for value in shipped.slopes],
        intercepts=[rescale_log_odds(value) for value in shipped.intercepts],
        thresholds={str(rate): rescale_log_odds(fit_threshold(rate)) for rate in STRICTNESS_LEVELS},
        length_offsets=[value * slope for value in shipped.length_offsets],
        human_below=min(rescale_log_odds(shipped.human_below), 0.0),
        ai_quantiles=[rescale_log_odds(value) for value in shipped.ai_quantiles],
        share_threshold=rescale_log_odds(shipped.share_threshold),
        share_false_alarms=[float(low), float(above.mean()), float(high)],
        author_mean=rescale_log_odds(max(shipped.author_mean, typical)),
        author_spread=shipped.author_spread * slope,
        post_spread=shipped.post_spread * slope,
    )


def compute_source_weights(posts: pd.DataFrame) -> FloatArray:
    """Return a weight for each of `posts`: equal for both labels, and for all large sources."""
    size = posts.groupby(["label", "source"])["label"].transform("size")
    weight = 1 / size.clip(lower=_MIN_SOURCE_POSTS)
    return (weight / weight.groupby(posts["label"]).transform("sum") / 2).to_numpy()


def _fit_platt_scaling(
    raw: FloatArray, is_ai: NDArray[np.bool_], weights: FloatArray
) -> tuple[float, float]:
    if len(set(is_ai)) < 2:  # a stage may decide posts of one label only, or none
        return 1.0, 0.0
    fit = LogisticRegression(alpha=0.01).fit(raw[:, None], is_ai, weights / weights.mean())
    # A falling line would reverse the model's ranking.
    return max(float(fit.coef_[0, 0]), 1e-3), float(fit.intercept_[0])


def _compute_weighted_quantile(values: FloatArray, level: float, weights: FloatArray) -> float:
    return float(np.quantile(values, level, weights=weights, method="inverted_cdf"))


def _fit_threshold(human: FloatArray, sources: NDArray[np.generic], rate: float) -> float:
    """The lowest score at which the mean false alarm rate over sources is at most `rate`.

    The bound has 95% confidence, against both the sampling of posts and the sampling of sources.
    """
    lowest = _compute_upper_bound(human, rate)
    groups = (np.sort(human[sources == source]) for source in np.unique(sources))
    large = [scores for scores in groups if len(scores) >= _MIN_SOURCE_POSTS]
    if len(large) < _MIN_SOURCES:
        return lowest
    candidates = np.sort(human[human >= lowest])
    rates = np.array([1 - own.searchsorted(candidates, "right") / len(own) for own in large])
    margin = stats.t.ppf(_CONFIDENCE, len(large) - 1) * stats.sem(rates)
    return float(candidates[np.argmax(rates.mean(axis=0) + margin <= rate)])


def _compute_upper_bound(human: FloatArray, rate: float) -> float:
    """A score that at most `rate` of such humans exceed, with 95% confidence."""
    allowed = int(stats.binom.ppf(1 - _CONFIDENCE, len(human), rate)) - 1
    return float(np.sort(human)[-1 - max(allowed, 0)])


def _fit_length_offsets(human: FloatArray, band: NDArray[np.intp]) -> FloatArray:
    """How far each length's upper tail lies from the pooled one. Thin bands get no offset."""
    tail = [0.98, 0.985, 0.99, 0.995]
    pooled = np.quantile(human, tail).mean()
    bands = (human[band == index] for index in range(len(LENGTH_BANDS)))
    return np.array([np.quantile(b, tail).mean() - pooled if len(b) >= 500 else 0.0 for b in bands])


def _estimate_rate_across_sources(posts: pd.DataFrame) -> list[float]:
    """Low, expected and high rate of `is_above`. Feeds differ more than sampling alone explains."""
    expected = float(np.average(posts["is_above"], weights=posts["weight"]))
    sampling = compute_wilson_interval(posts["is_above"].sum(), len(posts))
    by_source = posts.groupby("source")["is_above"].agg(["mean", "size"])
    rates = by_source["mean"][by_source["size"] >= _MIN_SOURCE_POSTS]
    feeds = list(np.quantile(rates, [0.025, 0.975])) if len(rates) else []
    candidates = [expected, *sampling, *feeds]
    return [float(min(candidates)), expected, float(max(candidates))]


def _summarise_authors(log_odds: FloatArray, authors: NDArray[np.generic]) -> pd.DataFrame:
    capped = pd.Series(np.clip(log_odds, -MAX_POST_LOG_ODDS, MAX_POST_LOG_ODDS))
    summary = capped.groupby(authors).agg(["mean", "var", "size"])
    return summary[summary["size"] >= MIN_ACCOUNT_POSTS]


def _fit_author_model(log_odds: FloatArray, authors: pd.DataFrame) -> tuple[float, float, float]:
    """Mean log-odds of human authors, and its standard deviation between and within authors."""
    if len(authors) < _MIN_AUTHORS:  # too few to measure: assume that more posts add nothing
        capped = np.clip(log_odds, -MAX_POST_LOG_ODDS, MAX_POST_LOG_ODDS)
        return float(capped.mean()), float(capped.std()), 0.0
    within = np.average(authors["var"], weights=authors["size"] - 1)
    between = max(np.var(authors["mean"], ddof=1) - (within / authors["size"]).mean(), 0.0)
    return float(authors["mean"].mean()), float(np.sqrt(between)), float(np.sqrt(within))


def _fit_account_threshold(calibration: Calibration, authors: pd.DataFrame) -> Calibration:
    """Take the threshold from the authors' own upper tail, which is heavier than a normal one."""
    if len(authors) * _ACCOUNT_FALSE_POSITIVE_RATE < 1:
        return calibration
    spreads = calibration.get_account_spreads(authors["size"]).clip(min=1e-6)
    deviations = (authors["mean"] - calibration.author_mean) / spreads
    tail = np.quantile(deviations, 1 - _ACCOUNT_FALSE_POSITIVE_RATE, method="higher")
    return replace(calibration, account_deviations=float(tail))
