"""Fit a probe: a logistic regression of the labelled AI posts against human anchors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from detector.common.statistics import FloatArray
from detector.models.adapted import Probe
from detector.models.calibration import DEFAULT_STRICTNESS, STRICTNESS_LEVELS, Calibration
from detector.training.adaptation.anchors import Anchors, EncodedPosts

ADDED_FALSE_POSITIVE_SHARE = 0.2
"""The false positive rate that a probe may add on the anchors, as a share of the strictness."""
_FOLD_COUNT = 5
_L2_PENALTY = 0.2
_ORIGINAL_WEIGHT = 0.3
_TAIL_SHARE = 0.02
_MAX_LABELLED_HUMAN_SHARE = 0.5
_MIN_SCALE = 1e-6


@dataclass(frozen=True)
class _AnchorFold:
    """The anchors outside one fold, and the affine map that whitens them."""

    is_held_out: NDArray[np.bool_]
    mean: FloatArray
    whitening: FloatArray
    features: FloatArray

    @classmethod
    def build(cls, states: FloatArray, is_held_out: NDArray[np.bool_]) -> _AnchorFold:
        mean = states[~is_held_out].mean(axis=0)
        centred = states[~is_held_out] - mean
        variances, directions = np.linalg.eigh(centred.T @ centred / len(centred))
        # Without the floor, directions that hold only rounding noise would be amplified.
        floor = max(np.median(variances), 1e-3 * variances.mean(), _MIN_SCALE**2)
        whitening = directions / np.sqrt(variances + floor)
        return cls(is_held_out, mean, whitening, centred @ whitening)

    def fit_linear_model(self, ai: FloatArray, human: FloatArray) -> tuple[FloatArray, float]:
        """Return weights and a bias that separate the states `ai` from `human` and the anchors."""
        human_share = _MAX_LABELLED_HUMAN_SHARE * min(len(human) / len(ai), 1)
        counts = np.array([len(ai), len(human), len(self.features)])
        weights = np.repeat([1, human_share, 1 - human_share] / counts.clip(min=1), counts)
        features = np.vstack([(np.vstack([ai, human]) - self.mean) @ self.whitening, self.features])
        model = LogisticRegression(alpha=_L2_PENALTY, max_iter=1000)
        model.fit(features, np.arange(len(features)) < len(ai), weights)
        state_weights = self.whitening @ model.coef_[0]
        return state_weights, float(model.intercept_[0] - self.mean @ state_weights)


class ProbeFitter:
    """Fits probes whose thresholds come from human posts that were held out of the fit."""

    def __init__(self, anchors: Anchors, calibration: Calibration) -> None:
        """Prepare the folds of `anchors`, for probes on the log-odds scale of `calibration`."""
        self._anchors, self._calibration = anchors, calibration
        # Whole sources are held out, because the analyst's feed is a new source too.
        has_sources = anchors.sources.max() + 1 >= _FOLD_COUNT
        groups = anchors.sources if has_sources else np.arange(len(anchors.sources))
        self._folds = [
            _AnchorFold.build(anchors.states, groups % _FOLD_COUNT == fold)
            for fold in range(_FOLD_COUNT)
        ]

    def fit(
        self, ai: EncodedPosts, human: EncodedPosts, human_groups: NDArray[np.integer]
    ) -> tuple[Probe, FloatArray]:
        """Return a probe for the posts `ai` and `human`, and its held-out log-odds of the anchors.

        The `human` posts that share a number in `human_groups` are held out together.
        """
        anchor_scores, human_scores = np.zeros(len(self._anchors.raw)), np.zeros(len(human.raw))
        models = []
        for index, fold in enumerate(self._folds):
            is_held_out = human_groups % _FOLD_COUNT == index
            weights, bias = fold.fit_linear_model(ai.states, human.states[~is_held_out])
            anchor_scores[fold.is_held_out] = (
                self._anchors.states[fold.is_held_out] @ weights + bias
            )
            human_scores[is_held_out] = human.states[is_held_out] @ weights + bias
            models.append(np.append(weights, bias))
        anchor_scores += _ORIGINAL_WEIGHT * self._anchors.compute_log_odds(self._calibration)
        human_scores += _ORIGINAL_WEIGHT * human.compute_log_odds(self._calibration)
        slope = self._fit_slope(anchor_scores)
        anchor_margins = self._compute_margins(self._anchors, slope * anchor_scores)
        excess = _estimate_quantile(anchor_margins, ADDED_FALSE_POSITIVE_SHARE * DEFAULT_STRICTNESS)
        if len(human_margins := self._compute_margins(human, slope * human_scores)):
            human_excess = np.quantile(human_margins, 1 - DEFAULT_STRICTNESS, method="lower")
            excess = max(excess, float(human_excess))
        *weights_list, mean_bias = (slope * np.mean(models, axis=0)).tolist()
        calibration = self._calibration
        probe = Probe(
            weights_list,
            float(mean_bias - excess),
            calibration.slopes,
            calibration.intercepts,
            slope * _ORIGINAL_WEIGHT,
        )
        return probe, slope * anchor_scores - excess

    def _fit_slope(self, anchor_scores: FloatArray) -> float:
        """Return the scale at which the strictest threshold is also passed at the intended rate."""
        levels = (min(STRICTNESS_LEVELS), DEFAULT_STRICTNESS)
        strict, default = (max(self._calibration.get_threshold(level), 0) for level in levels)
        high, low = (
            _estimate_quantile(anchor_scores, ADDED_FALSE_POSITIVE_SHARE * level)
            for level in levels
        )
        # The two thresholds coincide after a calibration on few posts.
        return max(strict - default, 1.0) / max(high - low, _MIN_SCALE)

    def _compute_margins(self, posts: EncodedPosts, log_odds: FloatArray) -> FloatArray:
        """Return `log_odds` less the default threshold, for the `posts` not already called AI."""
        thresholds = self._calibration.get_ai_thresholds(posts.word_counts, DEFAULT_STRICTNESS)
        is_cleared = posts.compute_log_odds(self._calibration) <= thresholds
        return (log_odds - thresholds)[is_cleared]


def _estimate_quantile(values: FloatArray, tail_rate: float) -> float:
    """Return the value that `tail_rate` of `values` exceed, from an exponential fit of the tail.

    An empirical quantile this far out would rest on a few posts, or on none.
    """
    start = np.quantile(values, 1 - _TAIL_SHARE, method="lower")
    scale = (values[values >= start] - start).mean()
    return float(start + scale * np.log(_TAIL_SHARE / tail_rate))
