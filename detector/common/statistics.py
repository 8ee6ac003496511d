"""Confidence intervals for rates, and conversions between log-odds and probabilities."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

type FloatArray = NDArray[np.floating]


def compute_wilson_interval(hits: ArrayLike, total: ArrayLike, z: float = 1.96) -> tuple[Any, Any]:
    """Return Wilson's interval for `hits` of `total`, at the normal quantile `z` (95%)."""
    k, n = np.asarray(hits, dtype=float), np.asarray(total, dtype=float)
    centre = (k + z**2 / 2) / (n + z**2)
    half_width = z * np.sqrt(k * (n - k) / np.maximum(n, 1) + z**2 / 4) / (n + z**2)
    return np.clip(centre - half_width, 0, 1), np.clip(centre + half_width, 0, 1)


def sigmoid(log_odds: FloatArray) -> FloatArray:
    """Convert `log_odds` to probabilities."""
    return np.asarray(1 / (1 + np.exp(-np.clip(log_odds, -30, 30))))


def logit(probability: FloatArray) -> FloatArray:
    """Convert `probability` to finite log-odds."""
    bounded = np.clip(probability, 1e-12, 1 - 1e-12)
    return np.log(bounded / (1 - bounded))
