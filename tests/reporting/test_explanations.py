import pytest
from fakes import AI, CALIBRATION, HUMAN, make_fake_detector

from detector.reporting import explanations


def build_metrics(upper_bounds=(0.0019, 0.0137, 0.052)):
    by_strictness = {
        level: {
            "humans_accused": {"value": 0.04, "high": high, "posts": 5000},
            "ai_caught": {"value": 0.76, "posts": 2000},
        }
        for level, high in zip(("0.001", "0.01", "0.05"), upper_bounds, strict=True)
    }
    return {"headline_split": "wild", "splits": {"wild": {"by_strictness": by_strictness}}}


def describe_text(text, metrics):
    return explanations.describe_score(
        make_fake_detector().score(text).iloc[0], CALIBRATION, metrics
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{AI} delve", "fewer than 1 in 500 human posts"),
        (AI, "fewer than 1 in 70 human posts"),
        # From 36 words, the fake calibration's thresholds are 2 higher.
        (f"{AI} delve" + " and then some more" * 8, "fewer than 1 in 70 human posts"),
        (HUMAN, "96% of human posts scored in this range, and so did 24% of AI posts"),
    ],
)
def test_the_leading_sentence_quotes_the_measured_bound_rounded_down(text, expected):
    assert expected in describe_text(text, build_metrics())


def test_no_rarity_is_claimed_without_evidence():
    assert "do not show" in describe_text(AI, build_metrics((0.6, 0.6, 0.7)))
    assert "do not show" in describe_text(AI, build_metrics((None, None, None)))
    assert describe_text("gm", build_metrics()) == ""


def test_a_calibration_alone_supports_at_most_1_in_100():
    assert "In calibration, at most 1 in 100 human" in describe_text(f"{AI} delve", None)
    assert "does not stand out" in describe_text(HUMAN, None)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ((f"{AI} delve", HUMAN), "those of first are stronger"),
        ((AI, f"{HUMAN} lol"), "those of second are stronger"),
        ((AI, HUMAN), "about equally strong"),
    ],
)
def test_the_stronger_explanation_is_that_of_the_surer_model(texts, expected):
    pair = [make_fake_detector().explain(text) for text in texts]
    assert expected in explanations.describe_strengths(("first", "second"), pair)
