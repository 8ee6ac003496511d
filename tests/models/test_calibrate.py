import json

import numpy as np
import pandas as pd
import pytest
from fakes import CALIBRATION

from detector.common.exceptions import InputError
from detector.models.calibration import Calibration
from detector.models.calibration_fit import fit_calibration, refit_calibration
from detector.models.classifier import Scores

POST_COUNT = 6000


def draw_scores(rng):
    """Raw scores at ±1.5 with unit spread, so the true log-odds are 3 x raw."""
    return rng.normal(np.repeat([-1.5, 1.5], POST_COUNT))


@pytest.fixture(scope="module")
def val():
    return pd.DataFrame(
        {
            "label": np.repeat(["human", "ai"], POST_COUNT),
            "source": "s",
            "group": range(2 * POST_COUNT),
            "clean": "a b c d",
        }
    )


def fit_on_scores(val, raw, stage=None):
    stage = np.zeros(2 * POST_COUNT, dtype=np.intp) if stage is None else stage
    return fit_calibration(
        val, Scores(raw, np.ones((2 * POST_COUNT, 1)), stage), "model", stage.max() + 1
    )


def test_probabilities_and_false_alarms_hold_on_new_posts(val):
    rng = np.random.default_rng(0)
    calibration = fit_on_scores(val, draw_scores(rng))
    assert calibration.slopes[0] == pytest.approx(3, abs=0.15)
    human = calibration.compute_log_odds(
        rng.normal(-1.5, size=100_000), np.zeros(100_000, dtype=int)
    )
    assert 0.003 < (human > calibration.get_ai_thresholds(np.array([4]), 0.01)).mean() < 0.01


def test_two_stages_land_on_one_scale(val):
    raw, stage = draw_scores(np.random.default_rng(1)), np.arange(2 * POST_COUNT) % 2
    calibration = fit_on_scores(val, np.where(stage, 10 * raw + 7, raw), stage)
    first, second = calibration.compute_log_odds(np.array([1.0, 17.0]), np.array([0, 1]))
    assert first == pytest.approx(second, abs=0.4)


def test_a_source_with_more_false_alarms_raises_the_threshold(val):
    raw = draw_scores(np.random.default_rng(4))
    interleaved = val.assign(source=np.arange(2 * POST_COUNT) % 6)
    is_polished = np.r_[raw[:POST_COUNT].argsort().argsort() // 1000, np.zeros(POST_COUNT, int)]
    uneven = val.assign(source=is_polished)
    pooled, even, skewed = (fit_on_scores(posts, raw) for posts in (val, interleaved, uneven))
    rates = [compute_false_positive_rate(own, raw[:POST_COUNT]) for own in (pooled, even, skewed)]
    assert rates[0] >= rates[1] > 0.005 > rates[2] > 0


def test_the_account_threshold_lies_in_the_tail_of_real_authors(val):
    rng, authors = np.random.default_rng(5), np.arange(2 * POST_COUNT) // 10
    raw = draw_scores(rng) + np.where(authors < 12, 2.0, 0)  # 2% of human authors are brands
    calibration = fit_on_scores(val.assign(group=authors), raw)
    log_odds = calibration.compute_log_odds(raw, np.zeros(len(raw), dtype=int)).clip(-4, 4)
    is_flagged = log_odds.reshape(-1, 10).mean(axis=1) > calibration.get_account_thresholds(10)
    assert is_flagged[:600].sum() <= 3
    assert is_flagged[600:].mean() > 0.9


def test_a_format_1_calibration_loads_with_its_former_constants():
    fields = json.loads(CALIBRATION.to_json()) | {"format_version": 1}
    for name in ("account_deviations", "account_families", "family_temperatures"):
        del fields[name]
    calibration = Calibration.from_json(json.dumps(fields), "old.json")
    assert calibration == CALIBRATION
    assert calibration.get_account_thresholds([1]) == pytest.approx(-3 + 4 * 1.25**0.5)


def test_a_length_that_draws_false_alarms_gets_a_higher_threshold(val):
    long = np.arange(2 * POST_COUNT) % 2 == 1
    posts = val.assign(clean=np.where(long, "word " * 40, "a b c d"))
    calibration = fit_on_scores(posts, draw_scores(np.random.default_rng(2)) + long)
    short, longer = calibration.get_ai_thresholds(np.array([4, 40]), 0.01)
    assert longer > short + 1.5


def compute_false_positive_rate(calibration, odds):
    moved = calibration.compute_log_odds(odds, np.zeros(len(odds), dtype=int))
    return (moved > calibration.get_ai_thresholds(np.array([4]), 0.01)).mean()


def test_recalibration_protects_a_polished_feed():
    feed = np.random.default_rng(3).normal(0, 2, 21_000)
    own = refit_calibration(CALIBRATION, feed[:1000], np.full(1000, 4))
    assert compute_false_positive_rate(CALIBRATION, feed[1000:]) > 0.1
    assert compute_false_positive_rate(own, feed[1000:]) < 0.02


def test_few_posts_cannot_lower_a_threshold():
    own = refit_calibration(CALIBRATION, np.linspace(-6, -2, 120), np.full(120, 4))
    assert compute_false_positive_rate(own, np.array([1.9])) == 0


@pytest.mark.parametrize(
    ("odds", "cause"), [(np.zeros(99), "needs 100"), (np.full(200, 8.0), "like AI")]
)
def test_recalibration_refuses(odds, cause):
    with pytest.raises(InputError, match=cause):
        refit_calibration(CALIBRATION, odds, np.full(len(odds), 4))
