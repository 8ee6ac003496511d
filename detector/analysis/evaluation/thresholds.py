"""Rates at other thresholds, and calibrations with a manually chosen threshold."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logit

from detector.models.calibration import STRICTNESS_LEVELS, Calibration
from detector.scoring.batch import Batch
from detector.scoring.verdicts import compute_log_odds

THRESHOLD_PERCENTAGES = [*range(50, 99), 99, 99.5, 99.9]
_MANUAL_MARKER = ", with a threshold set by hand"


def override_threshold(calibration: Calibration, strictness: float, p_ai: float) -> Calibration:
    """Return `calibration` with the threshold of `strictness` at the probability `p_ai`.

    The length offsets still apply. Another level moves only to keep the levels in order.
    """
    threshold = float(logit(p_ai))
    thresholds = {
        str(level): (max if level < strictness else min)(
            threshold if level == strictness else calibration.get_threshold(level), threshold
        )
        for level in STRICTNESS_LEVELS
    }
    basis = calibration.basis.partition(_MANUAL_MARKER)[0]
    return replace(
        calibration,
        thresholds=thresholds,
        basis=f"{basis}{_MANUAL_MARKER} to P(AI) {p_ai * 100:g}%, so the allowed rate of false "
        "alarms is not guaranteed",
    )


def has_manual_threshold(calibration: Calibration) -> bool:
    """Return whether `calibration` comes from `override_threshold`."""
    return _MANUAL_MARKER in calibration.basis


def flag_ai_posts(batch: Batch, calibration: Calibration) -> pd.Series:
    """Return whether each post of `batch` is called AI under `calibration`."""
    thresholds = calibration.get_ai_thresholds(
        batch.raw_scores["words"].to_numpy(), batch.strictness
    )
    is_flagged = compute_log_odds(batch.raw_scores, calibration) > thresholds
    return pd.Series(is_flagged, batch.posts.index)


def sweep_thresholds(batch: Batch, labels: pd.Series) -> pd.DataFrame:
    """Return `recall` and `false_positive_rate` at each `threshold` that can be chosen.

    `labels` has the true labels of some posts of `batch`, by index label.
    """
    rows = []
    for p_ai in np.array(THRESHOLD_PERCENTAGES) / 100:
        calibration = override_threshold(batch.calibration, batch.strictness, p_ai)
        is_flagged = flag_ai_posts(batch, calibration)[labels.index]
        rows.append((p_ai, is_flagged[labels == "ai"].mean(), is_flagged[labels == "human"].mean()))
    return pd.DataFrame(rows, columns=["threshold", "recall", "false_positive_rate"])
