import subprocess
import sys

import numpy as np
import pytest
from fakes import AI, CALIBRATION, HUMAN, UNSURE, make_batch, make_fake_detector
from sklearn.metrics import roc_auc_score

from detector.analysis.campaigns.prevalence import estimate_prevalence
from detector.analysis.evaluation import comparison, errors, metrics
from detector.analysis.evaluation.slices import find_weak_slices
from detector.common.exceptions import InputError


@pytest.fixture
def posts():
    return make_batch(
        text=[AI, f"{AI} delve", HUMAN, UNSURE, "gm", f"{AI} again", f"{HUMAN} again", AI],
        label=["gpt", "real", "1", "AI", "llama-3", "fake", "0", ""],
    ).posts


def test_metrics_match_hand_computed_values(posts):
    result = metrics.evaluate_posts(posts)
    assert (result["posts"], result["unlabelled"]) == (7, 1)
    assert result["ai_caught"]["value"] == 2 / 5
    assert result["humans_accused"]["value"] == 1 / 2
    assert result["confusion"]["ai"] == {"human": 1, "inconclusive": 1, "ai": 2, "unscored": 1}
    assert result["per_class"]["ai"] == pytest.approx(
        {"precision": 2 / 3, "recall": 0.4, "f1": 0.5, "posts": 5}
    )
    assert result["auc"] == pytest.approx(3.5 / 8)


def test_no_labels_is_an_error_that_names_the_fix():
    with pytest.raises(InputError, match="--label-column"):
        metrics.evaluate_posts(make_batch(text=[AI], label=["bullish"]).posts)


def test_auc_agrees_with_scikit_learn_under_ties():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=500)
    score = rng.integers(6, size=500) + truth
    assert metrics.compute_auc(truth, score) == pytest.approx(roc_auc_score(truth, score))


def test_calibration_error_balances_the_labels():
    assert metrics.compute_calibration_error([1] + [0] * 9, [0.5] * 10) == pytest.approx(0)
    assert metrics.compute_calibration_error([1] + [0] * 9, [0.1] * 10) == pytest.approx(0.4)


def test_misclassified_posts_neighbours_and_attributions(posts):
    assert errors.find_misclassified(posts).index.tolist() == [1, 2]
    assert errors.find_nearest_correct(posts, 2).index[0] == 6
    assert errors.aggregate_false_positive_attributions(
        posts, make_fake_detector().explain
    ).to_numpy().tolist() == [["delve", 6.0, 1]]


def test_model_comparison(posts):
    other = posts.assign(verdict=posts["verdict"].replace("inconclusive", "ai"))
    assert comparison.compute_agreement(posts, other) == 6 / 7
    assert comparison.cross_tabulate_verdicts(posts, other).loc["inconclusive", "ai"] == 1
    assert comparison.join_results(posts, other).index[0] == 3


@pytest.mark.parametrize(("passing", "share"), [(100, 0), (260, 0.2), (500, 0.5)])
def test_share_is_corrected_for_both_error_rates(passing, share):
    result = estimate_prevalence(
        [0.99] * passing + [0.01] * (1000 - passing) + [np.nan], CALIBRATION
    )
    assert result.estimate == pytest.approx(share)
    assert result.low <= share < result.high
    assert estimate_prevalence([0.99] * 19, CALIBRATION) is None


@pytest.mark.parametrize("planted", [True, False])
def test_slice_finder_reports_only_a_planted_weakness(planted):
    rng = np.random.default_rng(0)
    desk = rng.choice([f"desk{n}" for n in range(20)], 1500)
    is_error = rng.random(1500) < np.where((desk == "desk7") & planted, 0.5, 0.08)
    texts = [
        f"the market moved {n} today w{rng.integers(60)} " + "delve" * int(error) + f"x{n}"
        for n, error in enumerate(is_error)
    ]
    batch = make_batch(text=texts, label=["human"] * 1500, desk=desk)
    result = find_weak_slices(batch.posts, batch.dataset.table[["desk"]])
    assert (
        result[["error", "attribute", "value"]].to_numpy().tolist()
        == [["false alarm", "desk", "desk7"]] * planted
    )


@pytest.mark.parametrize("cell", ["-inf", "inf", "nan", "", "1e400", "-1e308", "9" * 30, "N/A"])
def test_non_finite_cell_does_not_hide_a_numeric_slice(cell):
    followers = [cell, *map(str, range(1, 201))]
    texts = [f"the market moved x{n} today " + "delve" * (n > 150) + f"y{n}" for n in range(201)]
    batch = make_batch(text=texts, label=["human"] * 201, followers=followers)
    result = find_weak_slices(batch.posts, batch.dataset.table[["followers"]])
    assert result[["value", "post_count", "error_count"]].to_numpy().tolist() == [
        ["151 to 200", 50, 50]
    ]
    assert result["post_indices"][0] == list(range(151, 201))


@pytest.mark.parametrize("is_ai", [[], [1, 1], [0, 0]])
def test_ranking_metrics_are_nan_without_both_labels(is_ai):
    scores = [0.2, 0.7][: len(is_ai)]
    assert np.isnan(metrics.compute_auc(is_ai, scores))
    assert np.isnan(metrics.compute_recall_at_fpr(is_ai, scores))


def test_missing_and_infinite_scores_are_ranked():
    assert metrics.compute_auc([0, 1, 0, 1], [np.nan, 0.1, 0.5, np.inf]) == 3 / 4


def test_family_matrix_keeps_a_family_that_the_model_lacks(posts):
    posts = posts.assign(true_class=["grok", "human", "llama", None, "llama", "llama", None, None])
    assert metrics.evaluate_posts(posts)["family_confusion"] == {
        "human": {"human": 0, "grok": 0, "llama": 1},
        "grok": {"human": 0, "grok": 0, "llama": 1},
        "llama": {"human": 1, "grok": 0, "llama": 1},
    }


def test_importing_the_metrics_does_not_import_scikit_learn():
    code = (
        "import sys, detector.scoring.batch, detector.analysis.evaluation.metrics;"
        "sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
