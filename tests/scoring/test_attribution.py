import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fakes import AI, HUMAN, UNSURE, KeywordClassifier, make_fake_detector

from detector import Detector
from detector.common.exceptions import CaseError
from detector.common.statistics import logit
from detector.scoring.ablation import MAX_FEATURE_COUNT
from detector.scoring.attribution import Explanation, Faithfulness
from detector.scoring.phrases import select_phrases
from detector.text.words import WORD_OR_PUNCTUATION

STORED_FORMAT_1 = {
    "format_version": 1,
    "text": "we delve",
    "toward": "ai",
    "words": {"word": ["we", "delve"], "start": [0, 3], "end": [2, 8], "attribution": [0.0, 3.0]},
    "result": {"verdict": "ai", "p_ai": 0.95, "model": "fake"},
    "method": "a method",
    "convergence_error": 0.0,
    "faithfulness": {
        "removed": ["delve"],
        "before": 0.95,
        "without_top": 0.5,
        "without_random": 0.9,
    },
}


def test_an_explanation_round_trips_through_json():
    original = make_fake_detector().explain(f"🚀 {AI} &amp; more")
    restored = Explanation.from_dict(json.loads(json.dumps(original.to_dict(), allow_nan=False)))
    pd.testing.assert_frame_equal(restored.words, original.words)
    assert restored.to_dict() == original.to_dict()


def test_format_1_stays_readable():
    explanation = Explanation.from_dict(STORED_FORMAT_1)
    assert explanation.get_segments() == [("we", 0), (" ", 0), ("delve", 1)]
    assert explanation.to_dict() == STORED_FORMAT_1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "newer"),
        ({"words": {}}, "damaged"),
        ({"faithfulness": 1}, "damaged"),
    ],
)
def test_a_newer_or_damaged_explanation_is_rejected(change, message):
    with pytest.raises(CaseError, match=message):
        Explanation.from_dict(STORED_FORMAT_1 | change)


@pytest.mark.parametrize(("text", "expected"), [(AI, ["delve"]), (HUMAN, ["lol"]), (UNSURE, [])])
def test_phrases_favour_the_side_of_the_score(text, expected):
    explanation = make_fake_detector().explain(text)
    assert explanation.get_top_phrases() == expected
    assert explanation.faithfulness.passed == bool(expected)


@pytest.mark.parametrize(
    ("text", "support", "expected"),
    [
        ("very exciting times for us", [0.1, 2, 2, 0, 1], ["exciting times", "us"]),
        ("times ahead! Buy now", [1, 1, 1, 1, -1], ["times ahead!", "Buy"]),
        ("the end.", [0, 0, 2], ["end."]),
        ("moon\nMoon", [1, 1], ["moon"]),
        ("all against", [-1, -2], []),
    ],
)
def test_phrases_join_adjacent_words_within_a_clause(text, support, expected):
    spans = [match.span() for match in WORD_OR_PUNCTUATION.finditer(text)]
    assert select_phrases(text, spans, np.array(support, dtype=float), 3) == expected


@pytest.mark.parametrize(
    ("before", "without_top", "without_random", "expected"),
    [
        (0.9, 0.4, 0.8, True),
        (0.9, 0.8, 0.4, False),
        (0.9, 0.93, 0.95, False),
        (0.1, 0.6, 0.2, True),
        (0.1, 0.01, 0.08, False),
        (0.3, 0.4, 0.05, False),
    ],
)
def test_the_check_requires_a_move_against_the_score(before, without_top, without_random, expected):
    assert Faithfulness([], before, without_top, without_random).passed == expected


class ClippedClassifier(KeywordClassifier):
    """The keyword model with its log-odds clipped to ±4; it records the texts that it scores."""

    def __init__(self):
        self.texts = []

    def predict(self, texts):
        self.texts += texts
        scores = super().predict(texts)
        return replace(scores, ai=scores.ai.clip(-4, 4))


def get_nonzero_attributions(explanation) -> list[list]:
    words = explanation.words
    return words.loc[words["attribution"] != 0, ["word", "attribution"]].to_numpy().tolist()


def test_words_with_an_effect_share_the_unexplained_part_equally():
    detector = replace(make_fake_detector(), classifier=ClippedClassifier())
    # The score is 3. Deleting a "delve" gives 0, and deleting "lol" gives 4: effects of 3, 3, -1.
    explanation = detector.explain("we delve and delve again lol")
    assert get_nonzero_attributions(explanation) == [
        ["delve", pytest.approx(3 - 2 / 3)],
        ["delve", pytest.approx(3 - 2 / 3)],
        ["lol", pytest.approx(-1 - 2 / 3)],
    ]


def test_a_score_that_no_word_affects_is_shared_by_all_and_fails_the_check():
    explanation = make_fake_detector(intercepts=[1.5]).explain(UNSURE)
    assert explanation.words["attribution"].tolist() == [0.25] * 6
    assert not explanation.faithfulness.passed


@pytest.mark.parametrize("toward", ["ai", "human", "llama", "gpt"])
def test_attributions_add_up_to_the_calibrated_probability(toward):
    detector = make_fake_detector(slopes=[0.5], intercepts=[1.0], family_temperatures=[3.0])
    explanation = detector.explain(AI, toward)
    probability = explanation.result[f"p_{toward}"]
    assert explanation.words["attribution"].sum() == pytest.approx(logit(probability))
    assert explanation.faithfulness.before == pytest.approx(probability)


def test_deleting_a_mark_does_not_join_two_words():
    explanation = make_fake_detector().explain("we del,ve into the market")
    assert get_nonzero_attributions(explanation) == []


@pytest.mark.parametrize("word_count", [200, 800])
def test_a_long_post_is_explained_whole_in_a_bounded_number_of_passes(word_count):
    detector = replace(make_fake_detector(), classifier=ClippedClassifier())
    words = detector.explain("and so " * (word_count // 2) + "delve").words
    assert words["attribution"].iloc[-word_count // MAX_FEATURE_COUNT :].sum() == pytest.approx(3)
    assert len(detector.classifier.texts) < MAX_FEATURE_COUNT + 10


@pytest.fixture(params=["fast", "baseline", "word_model"])
def real_detector(request):
    if request.param == "fast":
        return request.getfixturevalue("fast")
    is_shipped = request.param == "baseline"
    return Detector.load("baseline" if is_shipped else request.getfixturevalue("word_model"))


def test_every_model_kind_is_explained_from_even_odds(real_detector, labelled):
    texts = [
        "ugh stopped out again lol",
        "moon Moon moon moon moon",
        "Exciting times ahead for us!",
    ]
    if real_detector.info.name == "words":
        texts = labelled.groupby("label")["text"].first().tolist()
    for text in texts:
        explanation = real_detector.explain(text)
        expected = real_detector.compute_log_odds([text])[0]
        assert explanation.words["attribution"].sum() == pytest.approx(expected)
        assert explanation.convergence_error == pytest.approx(0, abs=1e-9)


def test_a_cascade_is_explained_by_the_stage_that_decided(cascade, examples):
    results = cascade.score([*sorted(examples, key=len)[:20], HUMAN]).groupby("model").head(1)
    assert sorted(results["model"]) == sorted(cascade.info.stages)
    for text, p_ai in zip(results["text"], results["p_ai"], strict=True):
        explanation = cascade.explain(text)
        assert explanation.words["attribution"].sum() == pytest.approx(logit(p_ai), abs=1e-2)
        assert explanation.faithfulness.before == pytest.approx(p_ai, abs=1e-6)


def test_deletions_that_give_one_text_are_scored_once():
    detector = replace(make_fake_detector(), classifier=ClippedClassifier())
    detector.explain("we delve into the market!!!")
    texts = detector.classifier.texts
    assert texts.count("we delve into the market!!") == 1
    assert len(texts) == len(set(texts)) + 1  # the whole post is also scored for its verdict
