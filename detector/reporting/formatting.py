"""Findings in plain words, the same on the pages, in the report and on the command line."""

import html
import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from detector.analysis.campaigns.prevalence import MIN_POSTS, Prevalence
from detector.models.calibration import Calibration

ASSUMED_PRIOR_NOTE = (
    "Probabilities assume that half of all posts are AI. Where AI posts are rarer, a flagged post "
    "is less likely to be AI than its probability says."
)
DISPLAY_NAMES = {
    "ai": "AI", "human": "Human", "inconclusive": "Inconclusive", "unscored": "Unscored",
    "gpt": "GPT", "quillbot": "QuillBot", "llava": "LLaVA", "other": "Other AI",
    "deepseek": "DeepSeek",
}  # fmt: skip
_SPLIT_DESCRIPTIONS = {
    "wild": "live bots and today's people from unseen sources",
    "shift": "posts from unseen sources",
    "test": "held-out posts from its training sources",
}
# Unicode's Bidi_Control characters. An override reverses what the reader sees, so it is shown.
_BIDI_REPLACEMENTS = {
    **dict.fromkeys([0x061C, 0x200E, 0x200F, *range(0x202A, 0x202D), *range(0x2066, 0x206A)], ""),
    **{code_point: f"[U+{code_point:04X}]" for code_point in (0x202D, 0x202E)},
}


def replace_bidi_controls(text: str) -> str:
    """Return `text` without bidirectional controls; an override becomes `[U+202E]`."""
    return text if text.isascii() else text.translate(_BIDI_REPLACEMENTS)


def escape_html(text: object) -> str:
    """Return HTML that shows `text` literally and has no bidirectional controls."""
    return html.escape(replace_bidi_controls(str(text)))


def escape_markdown(text: object) -> str:
    """Return Markdown that shows `text` literally, on one line, with no bidirectional controls."""
    line = " ".join(replace_bidi_controls(str(text)).split())
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", line)


def format_class_name(name: str) -> str:
    """Return the display name of the label, class or family `name`."""
    return DISPLAY_NAMES.get(name, name.capitalize())


def format_verdict_name(verdict: str) -> str:
    """Return the display name of `verdict`. A low score does not prove human authorship."""
    return "No sign of AI" if verdict == "human" else format_class_name(verdict)


def format_verdict(result: pd.Series) -> str:
    """Describe the `verdict`, `family` and `reason` of `result`, a post or an account."""
    return describe_verdict(result["verdict"], result["family"], result["reason"])


def describe_verdict(verdict: str, family: str | None, reason: str) -> str:
    """Return the name of `verdict`, with `family` if it is AI and `reason` if it is undecided."""
    if verdict == "ai":
        return f"AI, probably {format_class_name(family)}" if family else "AI, model unknown"
    name = format_verdict_name(verdict)
    return f"{name}: {reason}" if reason else name


def format_rate(rate: float) -> str:
    """Format `rate`, such as a strictness, as a percentage with no trailing zeros."""
    return f"{rate * 100:g}%"


def format_percent(share: float | None, decimals: int = 0) -> str:
    """Format `share` as a percentage rounded to `decimals` places, or "n/a" if it is missing."""
    return "n/a" if share is None or pd.isna(share) else f"{share:.{decimals}%}"


def format_probability(probability: float | None) -> str:
    """Format `probability` as a rounded percentage; never 0% or 100%, which claim certainty."""
    if probability is None or pd.isna(probability):
        return "n/a"
    if probability < 0.01:
        return "under 1%"
    return "over 99%" if probability > 0.99 else format_percent(probability)


def format_interval(metric: dict[str, Any], decimals: int = 1) -> str:
    """Format the `value`, `low` and `high` of `metric` as percentages with `decimals` places."""
    if metric["value"] is None or pd.isna(metric["value"]):
        return "n/a"
    low, high = (format_percent(metric[bound], decimals) for bound in ("low", "high"))
    return f"{format_percent(metric['value'], decimals)} ({low[:-1]} to {high})"


def format_decimal(metric: float | dict[str, Any] | None) -> str:
    """Format `metric`, such as an AUC, to three places, with its interval if it has one."""
    if isinstance(metric, dict):
        value, low, high = (format_decimal(metric[key]) for key in ("value", "low", "high"))
        return f"{value} ({low} to {high})"
    return "n/a" if metric is None or pd.isna(metric) else f"{metric:.3f}"


def format_count(count: int, noun: str) -> str:
    """Format `count` with `noun`, which takes an "s" unless `count` is 1."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_time(time: pd.Timestamp | None) -> str:
    """Format the UTC `time` to the minute, or as "" if it is missing."""
    return "" if time is None or pd.isna(time) else f"{time:%Y-%m-%d %H:%M}"


def format_time_range(start: pd.Timestamp | None, end: pd.Timestamp | None) -> str:
    """Format the UTC range from `start` to `end`, giving a shared date once."""
    first, last = format_time(start), format_time(end)
    if first == last or not (first and last):
        return first or last
    return f"{first} to {last.removeprefix(first[:11])}"


def format_pair_result(second_is_human: float, verdicts: Sequence[str]) -> str:
    """Answer the pair task from PAN's `second_is_human` and the two posts' own `verdicts`."""
    ordinals = ("first", "second")
    unscored = [
        name for name, verdict in zip(ordinals, verdicts, strict=True) if verdict == "unscored"
    ]
    if len(unscored) == len(ordinals):
        return "Cannot tell: neither post could be scored"
    if unscored:
        return f"Cannot tell: the {unscored[0]} post could not be scored"
    if second_is_human == 0.5:
        return "Too close to call"
    probability = format_probability(max(second_is_human, 1 - second_is_human))
    return (
        f"If exactly one is AI, it is the {ordinals[second_is_human < 0.5]} post, "
        f"with a probability of {probability}"
    )


def format_prevalence(prevalence: Prevalence | None, scored_count: int) -> str:
    """State `prevalence`, or why `scored_count` distinct scored posts give none."""
    if prevalence is None and scored_count < MIN_POSTS:
        return f"An AI share needs {MIN_POSTS} distinct scored posts or more."
    if prevalence is None:
        return "This model cannot tell the labels apart well enough to estimate an AI share."
    estimate, low, high = map(
        format_percent, (prevalence.estimate, prevalence.low, prevalence.high)
    )
    caveat = " That includes zero, so there may be none." if prevalence.low == 0 else ""
    return (
        f"Allowing for false alarms and misses, an estimated {estimate} of the "
        f"{prevalence.post_count:,} distinct scored posts are model-written "
        f"({prevalence.confidence:.0%} interval {low} to {high}).{caveat}"
    )


def describe_split(split: str) -> str:
    """Describe the posts of the corpus's `split` as a noun phrase."""
    return _SPLIT_DESCRIPTIONS[split]


def format_recall(
    metrics: dict[str, Any] | None, calibration: Calibration, strictness: float
) -> str:
    """State the rates at `strictness` on the headline split of `metrics`.

    Without `metrics`, state the recall that `calibration` predicts.
    """
    if not metrics:
        expected = format_percent(calibration.estimate_recall(strictness))
        return f"expected to catch about {expected} of AI posts like those it was calibrated on."
    split = metrics["headline_split"]
    rates = metrics["splits"][split]["by_strictness"][str(strictness)]
    return (
        f"on {describe_split(split)} it caught {format_percent(rates['ai_caught']['value'])} of "
        f"AI posts and accused {format_percent(rates['humans_accused']['value'], 2)} of human ones."
    )
