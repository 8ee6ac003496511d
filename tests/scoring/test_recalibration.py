import pandas as pd
import pytest
from fakes import AI, HUMAN, make_fake_detector

from detector.common.exceptions import InputError

# The fake model scores these -3, 3 and 6, and its threshold is 2.
HUMAN_POSTS = [f"{HUMAN} x{n}" for n in range(114)] + [f"{AI} h{n}" for n in range(6)]
AI_POSTS = [f"{AI} {'delve ' * (n % 2)}a{n}" for n in range(40)]
DETECTOR = make_fake_detector(ai_quantiles=[n / 10 for n in range(20, 121)])


def make_table(header="label", human="human", ai="ai"):
    return pd.DataFrame({"text": HUMAN_POSTS + AI_POSTS, header: [human] * 120 + [ai] * 40})


@pytest.mark.parametrize(
    "table",
    [
        make_table(),
        make_table("Label", "real", "GPT-4o"),
        make_table("is_ai", 0, 1),
        make_table("is_human", True, False),
        make_table("generator", "", "llama-3"),
        make_table("label", "", "ai"),
        make_table("label", "checked by the desk", "ai"),
        make_table("label", "human", ""),
        pd.concat([make_table(), pd.DataFrame({"text": AI_POSTS, "label": "human"})]),
    ],
)
def test_only_human_rows_are_fitted(table):
    assert (
        DETECTOR.recalibrated(table).calibration == DETECTOR.recalibrated(HUMAN_POSTS).calibration
    )


def test_ambiguous_flags_need_a_choice():
    table = make_table("label", 0, 1)
    with pytest.raises(InputError, match="--label-column label"):
        DETECTOR.recalibrated(table)
    for label_column, expected in (("label", "120 of"), ("", "160 of")):
        calibration = DETECTOR.recalibrated(table, label_column=label_column).calibration
        assert calibration.basis.startswith(expected)


def test_file_of_ai_posts_is_refused_with_the_reason():
    with pytest.raises(InputError, match=r"are 0\. Posts labelled AI, left out of the fit: 160"):
        DETECTOR.recalibrated(make_table(human="ai"))


def test_before_and_after_are_on_the_same_posts():
    accused, caught, expected = DETECTOR.propose_recalibration(make_table()).compare_rates(0.01)
    assert (accused.post_count, accused.before, accused.after) == (120, 0.05, 0)
    assert (caught.post_count, caught.before, caught.after) == (40, 1, 0.5)
    assert (expected.before, expected.after) == pytest.approx((1, 0.9))


def test_command_leaves_out_ai_rows_and_prints_both_rates(fintweet, tmp_path, monkeypatch):
    monkeypatch.setattr("detector.cli.console.load_detector", lambda *_: DETECTOR)
    make_table().to_csv(tmp_path / "posts.csv", index=False)
    status, _, stderr = fintweet("recalibrate", tmp_path / "posts.csv", "-o", tmp_path / "c.json")
    assert status == 0
    assert "Posts labelled AI, left out of the fit: 40." in stderr
    assert "AI caught among your posts labelled AI (40): 100.0% before, 50.0% after." in stderr
    assert "120 of your" in (tmp_path / "c.json").read_text()
