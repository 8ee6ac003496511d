import json

import numpy as np
import pytest
from fakes import make_fake_detector

from detector import Detector
from detector.analysis.pan.pair_files import read_pairs
from detector.analysis.pan.pairs import (
    compare_pair,
    compute_min_confidence,
    compute_pair_probabilities,
    compute_pan_metrics,
)

HUMAN = "the moon bag and dump pump with lol rekt"
AI = "the robust landscape and exciting journey with vibrant potential"


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines), "utf-8")
    return path


@pytest.fixture
def truth(tmp_path):
    lines = [{"id": f"p{index}", "is_human": [index >= 4, index < 4]} for index in range(8)]
    return write_lines(tmp_path / "truth.jsonl", lines)


def test_metrics_of_a_worked_example_with_a_missing_answer(fintweet, truth, tmp_path):
    answers = [0.9, 0.8, 0.5, 0.3, 0.1, 0.2, 0.6]
    lines = [{"id": f"p{index}", "is_human": p} for index, p in enumerate(answers)]
    status, out, stderr = fintweet(
        "evaluate-pairs", write_lines(tmp_path / "a", lines[::-1]), truth
    )
    assert (status, stderr) == (0, "Pairs without an answer, counted as 0.5: 1.\n")
    assert json.loads(out) == {
        "roc-auc": 0.781,
        "brier": 0.819,
        "c@1": 0.625,
        "f1": 0.571,
        "f05u": 0.588,
        "mean": 0.677,
    }


def test_undefined_metrics_are_null_and_only_abstaining_scores_zero():
    assert compute_pan_metrics([True], [0.9])["roc-auc"] is None
    abstaining = compute_pan_metrics([True, False], [0.5, 0.5])
    assert abstaining == {"roc-auc": 0.5, "brier": 0.75, "c@1": 0, "f1": 0, "f05u": 0, "mean": 0.25}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"id": "zz", "is_human": 1}', "the id 'zz', which"),
        (b'{"id": "p0", "is_human": 1}\n{"id": "p0", "is_human": 0}', "line 2: the id 'p0' occurs"),
        (b'{"id": "p0", "is_human": 1.2}', "is_human must be from 0 to 1, not 1.2"),
        (b'{"id": "p0", "is_human": NaN}', "is_human must be from 0 to 1"),
        (b'{"id": "p0", "is_human": [true, false]}', "is_human must be from 0 to 1"),
        (b'\n{"id": "p0"}', "line 2: is_human is missing"),
        (b"[1]", "one JSON object"),
        (b"id,is_human", "one JSON object"),
        ('{"id": "é"}'.encode("cp1252"), "not UTF-8"),
        (b'{"id": 1.5, "is_human": 1}', "id must be a string or an integer, not 1.5"),
        (b'{"id": "p0", "is_human": "0.9"}', "is_human must be from 0 to 1"),
    ],
)
def test_bad_answers_are_explained(content, cause, fintweet, truth, tmp_path):
    (tmp_path / "answers").write_bytes(content)
    status, out, stderr = fintweet("evaluate-pairs", tmp_path / "answers", truth)
    assert (status, out) == (1, "")
    assert cause in stderr


@pytest.mark.parametrize("flags", [[True, True], [True], True, "true"])
def test_truth_needs_exactly_one_human_text(flags, fintweet, tmp_path):
    answers = write_lines(tmp_path / "answers", [{"id": "a", "is_human": 1}])
    truth = write_lines(tmp_path / "truth", [{"id": "a", "is_human": flags}])
    assert "must be [true, false] or [false, true]" in fintweet("evaluate-pairs", answers, truth)[2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_pairs_are_read_in_any_unicode_encoding_with_a_truncated_emoji(encoding, tmp_path):
    line = '{"id": 1, "text1": "é", "text2": "up \\ud83d"}\r\n'
    (tmp_path / "pairs").write_bytes(line.encode(encoding))
    [pair] = read_pairs(tmp_path / "pairs")
    assert (pair.id, pair.text1, pair.text2) == (1, "é", "up \ud83d")


def test_near_ties_abstain_and_an_unscored_text_is_neutral():
    first, second = np.array([np.log(4), 0.2, np.nan, np.nan]), np.array([0, 0, np.log(9), np.nan])
    assert compute_pair_probabilities(first, second) == pytest.approx([0.8, 0.5, 0.1, 0.5])


def test_abstaining_raises_c_at_1_for_calibrated_odds():
    rng = np.random.default_rng(0)
    ai, human = rng.normal(2, 2, 5000), rng.normal(-2, 2, 5000)
    abstaining, forced = (
        compute_pan_metrics(np.ones(5000), answers)["c@1"]
        for answers in (
            compute_pair_probabilities(ai, human),
            compute_pair_probabilities(ai, human, min_confidence=0.5),
        )
    )
    assert abstaining > forced


def test_swapping_the_texts_mirrors_the_answer(word_model):
    detector = Detector.load(word_model)
    assert (p := compare_pair(detector, AI, HUMAN)) > 0.9
    assert compare_pair(detector, HUMAN, AI) == pytest.approx(1 - p)
    assert compare_pair(detector, AI, AI) == 0.5


def test_verify_answers_every_pair_in_order_under_its_own_id(fintweet, word_model, tmp_path):
    pairs = [
        {"id": 1234567890123456789, "text1": AI, "text2": f"{HUMAN}\u2028🚀", "topic": "ignored"},
        {"id": "b", "text1": HUMAN, "text2": AI},
        {"id": "a", "text1": "", "text2": "gm"},
    ]
    file, out = write_lines(tmp_path / "pairs.jsonl", pairs), tmp_path / "answers.jsonl"
    assert fintweet("verify", file, "-o", out, "--model", word_model)[0] == 0
    answers = [json.loads(line) for line in out.read_text().splitlines()]
    assert [answer["id"] for answer in answers] == [1234567890123456789, "b", "a"]
    assert [round(answer["is_human"], 1) for answer in answers] == [1, 0, 0.5]
    assert fintweet("verify", file, "--model", word_model)[1] == out.read_text()


def test_verify_changes_no_file_when_it_fails(fintweet, word_model, tmp_path):
    file = write_lines(tmp_path / "pairs.jsonl", [{"id": "a", "text1": AI, "text2": None}])
    (out := tmp_path / "answers.jsonl").write_text("earlier")
    status, _, stderr = fintweet("verify", file, "-o", out, "--model", word_model)
    assert (status, out.read_text()) == (1, "earlier")
    assert "line 1: text2 must be a string" in stderr
    assert "is the input file" in fintweet("verify", file, "-o", file, "--model", word_model)[2]


def test_a_weak_model_seldom_abstains():
    strong = make_fake_detector().calibration
    weak = make_fake_detector(ai_quantiles=np.linspace(-1, 1.2, 101).tolist()).calibration
    assert compute_min_confidence(strong) == 0.65
    assert 0.5 < compute_min_confidence(weak) < 0.52
