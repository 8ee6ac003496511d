import unicodedata

import pandas as pd
import pytest

from detector.reporting import formatting

BIDI_CLASSES = {"LRE", "RLE", "PDF", "LRO", "RLO", "LRI", "RLI", "FSI", "PDI"}


def test_human_verdict_is_no_sign_of_ai_and_human_label_is_human():
    result = pd.Series({"verdict": "human", "family": "", "reason": ""})
    assert formatting.format_verdict(result) == "No sign of AI"
    assert formatting.format_verdict_name("human") == "No sign of AI"
    assert formatting.format_class_name("human") == "Human"


@pytest.mark.parametrize(
    ("probability", "expected"),
    [
        (0, "under 1%"),
        (0.0099, "under 1%"),
        (0.01, "1%"),
        (0.669, "67%"),
        (0.989, "99%"),
        (0.996, "over 99%"),
        (float("nan"), "n/a"),
    ],
)
def test_probability_is_rounded_and_never_certain(probability, expected):
    assert formatting.format_probability(probability) == expected


@pytest.mark.parametrize(
    ("second_is_human", "verdicts", "expected"),
    [
        (0.999, ["ai", "unscored"], "Cannot tell: the second post could not be scored"),
        (0.001, ["unscored", "ai"], "Cannot tell: the first post could not be scored"),
        (0.5, ["unscored", "unscored"], "Cannot tell: neither post could be scored"),
        (0.5, ["ai", "ai"], "Too close to call"),
        (0.9, ["ai", "human"], "it is the first post, with a probability of 90%"),
        (0.2, ["human", "ai"], "it is the second post, with a probability of 80%"),
    ],
)
def test_pair_result_needs_two_scored_posts(second_is_human, verdicts, expected):
    assert formatting.format_pair_result(second_is_human, verdicts).endswith(expected)


@pytest.mark.parametrize("escape", [formatting.escape_html, formatting.escape_markdown])
def test_escaping_leaves_no_bidi_control(escape):
    controls = [chr(n) for n in range(0x10000) if unicodedata.bidirectional(chr(n)) in BIDI_CLASSES]
    escaped = escape("bob" + "".join(controls) + "\u200f\u05d0")
    assert escaped.replace("\\", "") == "bob[U+202D][U+202E]\u05d0"


def test_recall_comes_from_the_headline_split():
    def make_split(caught):
        rates = {"ai_caught": {"value": caught}, "humans_accused": {"value": 0.008}}
        return {"by_strictness": {"0.01": rates}}

    splits = {"wild": make_split(0.75), "shift": make_split(0.9)}
    assert formatting.format_recall({"headline_split": "wild", "splits": splits}, None, 0.01) == (
        "on live bots and today's people from unseen sources it caught 75% of AI posts and "
        "accused 0.80% of human ones."
    )


def test_time_range_gives_a_shared_date_once():
    start = pd.Timestamp("2026-03-02 14:05", tz="UTC")
    ranges = [
        formatting.format_time_range(start, start + pd.Timedelta(hours=n)) for n in (0, 1, 24)
    ]
    assert ranges == [
        "2026-03-02 14:05",
        "2026-03-02 14:05 to 15:05",
        "2026-03-02 14:05 to 2026-03-03 14:05",
    ]
    assert formatting.format_time_range(pd.NaT, None) == ""
