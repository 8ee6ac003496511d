"""A batch's AI share, corrected for the model's false positives and false negatives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from detector.common.statistics import compute_wilson_interval, logit
from detector.models.calibration import Calibration

MIN_POSTS = 20
CONFIDENCE = 0.95
INTERVAL_LIMITS = (
    f"The range is a {CONFIDENCE:.0%} confidence interval for sampling error, widened by the "
    "variation of the model's error rates between the sources it was calibrated on. It does not "
    "hold for a generator that the model misses more often than those, so the true share can be "
    "above it."
)


@dataclass(frozen=True)
class Prevalence:
    """The estimated share of model-written texts, and its interval (see `INTERVAL_LIMITS`)."""

    estimate: float
    low: float
    high: float
    post_count: int
    """The number of distinct scored texts."""
    confidence: float = CONFIDENCE


def estimate_prevalence(p_ai: ArrayLike, calibration: Calibration) -> Prevalence | None:
    """Estimate the AI share from `p_ai`, one probability for each distinct text (NaN if unscored).

    With an AI share s, a fraction s * TPR + (1 - s) * FPR of the texts exceeds the threshold of
    `calibration`; this solves for s. The interval combines the worst ends of the sampling error
    and of both rates. Returns None for fewer than `MIN_POSTS` texts, or if TPR <= FPR.
    """
    scored = np.asarray(p_ai, dtype=float)
    scored = scored[~np.isnan(scored)]
    false_positive_rates = np.array(calibration.share_false_alarms)
    margins = np.array(calibration.share_caught) - false_positive_rates
    if len(scored) < MIN_POSTS or (margins <= 0).any():
        return None
    positive_count = int((logit(scored) > calibration.share_threshold).sum())
    low, high = compute_wilson_interval(positive_count, len(scored), ndtri((1 + CONFIDENCE) / 2))
    # The lowest rates give the highest share.
    observed = np.array([high, positive_count / len(scored), low])
    high, estimate, low = np.clip((observed - false_positive_rates) / margins, 0, 1).tolist()
    return Prevalence(estimate, low, high, len(scored))
