"""The sentences that explain a verdict, the same on the pages, in the report and in a terminal."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from detector.common.statistics import logit, sigmoid
from detector.ingest.markup import decode_entities
from detector.models.calibration import DEFAULT_STRICTNESS, STRICTNESS_LEVELS, Calibration
from detector.reporting import formatting
from detector.scoring.attribution import Explanation
from detector.text.preparation import prepare_post
from detector.text.words import count_words

_MIN_STRENGTH_DIFFERENCE = 0.5  # log-odds
BASELINE_NOTE = (
    "RF-Word2Vec averages its words' vectors, so it cannot see word order, punctuation, hashtags, "
    "numbers or emoji. A network reads all of them in context."
)


def describe_score(
    post: pd.Series, calibration: Calibration, metrics: dict[str, Any] | None
) -> str:
    """State how often human posts score like `post`, which has `text` and `p_ai`.

    `calibration` produced `p_ai`. `metrics` are the rates measured with that same calibration, or
    None if there are none. Returns "" for an unscored post.
    """
    if pd.isna(post["p_ai"]):
        return ""
    word_counts = np.array([count_words(prepare_post(post["text"]).text)])
    exceeded_levels = [
        level
        for level in STRICTNESS_LEVELS
        if post["p_ai"] > sigmoid(calibration.get_ai_thresholds(word_counts, level))[0]
    ]
    level = min(exceeded_levels, default=max(STRICTNESS_LEVELS))
    if metrics is None:
        if not exceeded_levels:
            return "This score does not stand out from those of human posts of this length."
        # A calibration may rest on 100 posts, which cannot show a rarer event.
        return (
            f"In calibration, at most 1 in {1 / max(level, DEFAULT_STRICTNESS):.0f} human posts "
            "scored this high for their length."
        )
    rates = metrics["splits"][metrics["headline_split"]]["by_strictness"][str(level)]
    false_alarms = rates["humans_accused"]
    if not exceeded_levels:
        human, ai = (
            formatting.format_percent(None if rate is None else 1 - rate)
            for rate in (false_alarms["value"], rates["ai_caught"]["value"])
        )
        return (
            f"This score does not stand out: in tests, {human} of human posts scored in this "
            f"range, and so did {ai} of AI posts."
        )
    if not (upper_bound := false_alarms["high"]) or not upper_bound < 0.5:
        return "Tests of this model do not show that human posts seldom score this high."
    return (
        f"In tests, fewer than 1 in {_round_down(1 / upper_bound):,} human posts scored this high "
        "for their length."
    )


def describe_score_basis(calibration: Calibration, metrics: dict[str, Any] | None) -> str:
    """Name the posts behind `describe_score` for the same `calibration` and `metrics`."""
    if metrics is None:
        return f"The calibration rests on {calibration.basis}. Other feeds can differ."
    split = metrics["headline_split"]
    rates = metrics["splits"][split]["by_strictness"][str(DEFAULT_STRICTNESS)]
    return (
        f"The tests are on {formatting.describe_split(split)}: "
        f"{rates['humans_accused']['posts']:,} human and {rates['ai_caught']['posts']:,} AI posts. "
        "A rate of “1 in N” is the upper end of the 95% interval at the strictest threshold that "
        "the post exceeds, over all sources together. A single feed can differ."
    )


def describe_phrases(explanation: Explanation) -> str:
    """Quote the phrases of `explanation` that counted most."""
    phrases = [f"“{decode_entities(phrase)}”" for phrase in explanation.get_top_phrases()]
    side = name_side(explanation.toward, explanation.favours_target)
    return f"Counted most {side}: {', '.join(phrases)}" if phrases else "No word stands out."


def name_side(toward: str, is_positive: bool) -> str:
    """Name the direction of an attribution toward the class `toward`, given `is_positive`."""
    if toward in ("ai", "human"):
        return "toward AI" if is_positive == (toward == "ai") else "toward human"
    return f"{'toward' if is_positive else 'against'} {formatting.format_class_name(toward)}"


def summarise_check(explanation: Explanation) -> str:
    """State whether `explanation` passed its faithfulness check, with no figures."""
    if explanation.faithfulness.passed:
        return (
            "Check passed: removing the top words moves the score more than removing random ones."
        )
    return (
        "Check failed: removing the top words does not weaken the score more than removing random "
        "ones moves it, so do not cite them."
    )


def describe_removal(explanation: Explanation) -> str:
    """State the figures of the faithfulness check of `explanation`."""
    check = explanation.faithfulness
    before, without_top, without_random = map(
        formatting.format_probability, (check.before, check.without_top, check.without_random)
    )
    log_odds = logit(np.array([check.before, check.without_top, check.without_random]))
    return (
        f"Removing the top {formatting.format_count(len(check.removed), 'word')} "
        f"({' '.join(check.removed)}) moves the probability of "
        f"{formatting.format_class_name(explanation.toward)} from {before} to {without_top}; "
        f"removing as many at random, to {without_random}. In log-odds: from {log_odds[0]:+.2f} "
        f"to {log_odds[1]:+.2f}, against {log_odds[2]:+.2f}."
    )


def describe_check(explanation: Explanation) -> str:
    """State the outcome and the figures of the faithfulness check of `explanation`."""
    return f"{summarise_check(explanation)} {describe_removal(explanation)}"


def describe_attributions(explanation: Explanation) -> str:
    """State the method, the sum and the convergence error of `explanation`."""
    total = explanation.words["attribution"].sum()
    return (
        f"Method: {explanation.method}. The attributions add up to {total:+.2f} log-odds, where 0 "
        f"is even odds. Convergence error: {abs(explanation.convergence_error):.2f}."
    )


def describe_strengths(model_names: Sequence[str], pair: Sequence[Explanation]) -> str:
    """Say why the `pair` of explanations of one post, by `model_names`, differ in strength."""
    probabilities = [explanation.result["p_ai"] for explanation in pair]
    scores = " against ".join(
        f"{formatting.format_probability(probability)} by {name}"
        for name, probability in zip(model_names, probabilities, strict=True)
    )
    first, second = np.abs(logit(np.array(probabilities)))
    if abs(first - second) < _MIN_STRENGTH_DIFFERENCE:
        outcome = "the two are about equally strong, because the models are about equally sure"
    else:
        outcome = f"those of {model_names[int(second > first)]} are stronger, because it is surer"
    return (
        f"Each model's words add up to its own score, so {outcome} (probability of AI: {scores})."
    )


def _round_down(value: float) -> int:
    """Round `value`, which is at least 1, down to one significant digit."""
    magnitude = 10 ** math.floor(math.log10(value))
    return int(value // magnitude * magnitude)
