"""PAN's pair task: one of two texts is human; which?"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from detector.analysis.evaluation.metrics import compute_auc
from detector.common.statistics import FloatArray, sigmoid
from detector.models.calibration import Calibration

if TYPE_CHECKING:
    from detector.scoring.detector import Detector

ABSTAIN = 0.5
# Above this confidence, the other four metrics lose more by an abstention than c@1 gains.
MIN_CONFIDENCE = 0.65


def compute_min_confidence(calibration: Calibration) -> float:
    """Return the confidence below which a model with `calibration` abstains.

    c@1 credits an abstention with the run's accuracy, so a weak model should seldom abstain.
    """
    ai = np.array(calibration.ai_quantiles[1:-1])
    accuracy = float(np.mean(ai[:, None] + ai > 0))  # if human scores mirror AI scores
    return min(MIN_CONFIDENCE, ABSTAIN + 0.75 * (accuracy - 0.5) ** 2)


def compare_pair(detector: Detector, text1: str, text2: str) -> float:
    """Return the probability by `detector` that `text2`, not `text1`, is human; 0.5 abstains."""
    return float(compare_pairs(detector, [text1], [text2])[0])


def compare_pairs(detector: Detector, texts1: Sequence[str], texts2: Sequence[str]) -> FloatArray:
    """Return `compare_pair` by `detector` for each pair of `texts1` and `texts2`."""
    odds = detector.compute_log_odds([*texts1, *texts2])
    return compute_pair_probabilities(
        odds[: len(texts1)], odds[len(texts1) :], compute_min_confidence(detector.calibration)
    )


def compute_pair_probabilities(
    odds1: FloatArray, odds2: FloatArray, min_confidence: float = MIN_CONFIDENCE
) -> FloatArray:
    """Return PAN's `is_human` from the texts' calibrated log-odds of AI, `odds1` and `odds2`.

    NaN, an unscored text, counts as even odds. An answer below `min_confidence` abstains.
    """
    p_second = sigmoid(np.nan_to_num(odds1) - np.nan_to_num(odds2))
    return np.where(np.maximum(p_second, 1 - p_second) < min_confidence, ABSTAIN, p_second)


def compute_pan_metrics(second_is_human: ArrayLike, answers: ArrayLike) -> dict[str, float | None]:
    """Return PAN's metrics of `answers` against `second_is_human`, to three decimals.

    `roc-auc` and `mean` are None if `second_is_human` is constant.
    """
    truth, scores = np.asarray(second_is_human, dtype=bool), np.asarray(answers, dtype=float)
    positive, negative = scores > ABSTAIN, scores < ABSTAIN
    abstention_count = (scores == ABSTAIN).sum()
    tp, fp, fn = (positive & truth).sum(), (positive & ~truth).sum(), (negative & truth).sum()
    correct_count = tp + (negative & ~truth).sum()
    metrics = {
        "roc-auc": compute_auc(truth, scores),
        "brier": 1 - np.mean((scores - truth) ** 2),
        "c@1": (correct_count + abstention_count * correct_count / len(truth)) / len(truth),
        "f1": 2 * tp / max(positive.sum() + truth.sum(), 1),
        "f05u": 1.25 * tp / max(1.25 * tp + 0.25 * (fn + abstention_count) + fp, 1),
    }
    metrics["mean"] = np.mean(list(metrics.values()))
    return {name: None if np.isnan(x) else round(float(x), 3) for name, x in metrics.items()}
