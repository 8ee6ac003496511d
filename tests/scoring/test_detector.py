import inspect

import numpy as np
import pandas as pd
import pytest
from fakes import AI, HUMAN, UNSURE, make_fake_detector

from detector import Detector
from detector.common.exceptions import InputError


def test_table_has_own_columns_then_results():
    posts = pd.DataFrame(
        {"verdict": list("abcd"), "p_gpt": list("wxyz"), "tweet": [AI, HUMAN, UNSURE, "gm"]},
        index=[9, 9, 3, 1],
    )
    table = make_fake_detector().score(posts)
    assert list(table.columns) == [
        "input_verdict", "input_p_gpt", "tweet", "text", "verdict", "p_ai", "family",
        "p_human", "p_llama", "p_gpt", "reason", "model",
    ]  # fmt: skip
    assert table.index.tolist() == [9, 9, 3, 1]
    assert table["verdict"].tolist() == ["ai", "human", "inconclusive", "unscored"]
    assert table["p_ai"].iloc[0] == pytest.approx(1 / (1 + np.exp(-3)))
    assert table["p_llama"].iloc[2] == pytest.approx(0.45)
    assert table[["p_human", "p_llama", "p_gpt"]][:3].sum(axis=1).tolist() == pytest.approx([1] * 3)
    assert np.isnan(table["p_ai"].iloc[3])
    assert [bool(reason) for reason in table["reason"]] == [False, False, True, True]


def test_thresholds_follow_strictness_and_length():
    detector, long = make_fake_detector(), AI + " and more" * 15
    assert detector.score([AI, long])["verdict"].tolist() == ["ai", "inconclusive"]
    assert detector.score(AI, strictness=0.001)["verdict"][0] == "inconclusive"
    with pytest.raises(InputError, match="Strictness"):
        detector.score(AI, strictness=0.5)


@pytest.mark.parametrize(
    ("named", "family"), [({}, ""), ({"llama": 0.95}, ""), ({"llama": 0.8}, "llama")]
)
def test_family_is_named_only_above_its_threshold(named, family):
    assert make_fake_detector(named_families=named).score([AI, HUMAN])["family"].tolist() == [
        family,
        "",
    ]


def test_no_posts_and_missing_posts():
    assert make_fake_detector().score([]).empty
    assert make_fake_detector().score([None, ""])["reason"].tolist() == ["empty", "empty"]


def test_obfuscation_is_reported_and_changes_nothing():
    with pytest.warns(UserWarning, match="look-alike"):
        table = make_fake_detector().score([AI, AI.replace("delve", "dе\u200blve")])
    assert table["verdict"].tolist() == ["ai", "ai"]


def test_explanation_indexes_the_original_text():
    text = '@you "We  dеlve &amp; buy more shares… today" https://t.co/x'
    explanation = make_fake_detector().explain(text)
    assert explanation.get_top_words(1)[["word", "attribution"]].to_numpy().tolist() == [
        ["dеlve", 3.0]
    ]
    assert "".join(segment for segment, _ in explanation.get_segments()) == text
    assert explanation.faithfulness.without_top == pytest.approx(0.5)
    assert make_fake_detector().explain(text, "human").get_top_words(1)["attribution"].tolist() == [
        -3.0
    ]


@pytest.mark.parametrize(
    ("text", "toward", "cause"),
    [("gm", "ai", "too short"), (AI, "bard", "llama"), (AI * 200, "ai", "5,000")],
)
def test_explain_rejects_invalid_input(text, toward, cause):
    with pytest.raises(InputError, match=cause):
        make_fake_detector().explain(text, toward)


def test_explain_has_a_signature_that_tools_can_read():
    assert list(inspect.signature(Detector.explain).parameters) == ["self", "text", "toward"]


def test_each_normalised_text_is_scored_once_across_chunks(monkeypatch):
    monkeypatch.setattr("detector.scoring.detector._CPU_CHUNK_SIZE", 2)
    detector, predicted, progress = make_fake_detector(), [], []
    predict = detector.classifier.predict
    detector.classifier.predict = lambda texts: predicted.extend(texts) or predict(texts)
    texts = [f"{AI} https://t.co/x", "gm", HUMAN, AI, "", HUMAN, f"@you {HUMAN} @and_you_too"]
    table = detector.score(texts, on_progress=lambda *counts: progress.append(counts))
    assert sorted(predicted) == [AI, HUMAN]
    assert table["verdict"].tolist() == [
        "ai", "unscored", "human", "ai", "unscored", "human", "human"
    ]  # fmt: skip
    assert progress == [(2, 7), (4, 7), (7, 7)]
