"""An adapted model: the original, then a linear probe on its first stage's hidden states."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from detector.common.exceptions import ModelError
from detector.common.statistics import FloatArray
from detector.models.classifier import Classifier, Scores


@dataclass(frozen=True)
class Probe:
    """A linear map from pooled hidden states to calibrated log-odds."""

    weights: list[float]
    bias: float
    slopes: list[float]
    intercepts: list[float]
    """With `slopes`, the calibration that puts the original's stages on the probe's scale."""
    original_weight: float = 0.0
    """The factor on the original's calibrated log-odds."""

    def compute_log_odds(self, states: FloatArray, original: FloatArray) -> FloatArray:
        """Return the log-odds of AI for each row of `states`, given the `original` log-odds."""
        # A matrix product would round differently for different numbers of rows.
        return np.asarray(
            (states * self.weights).sum(axis=1) + self.bias + self.original_weight * original
        )


def combine_log_odds(original: FloatArray, probe: FloatArray) -> FloatArray:
    """Return `probe` where it exceeds both `original` and even odds, and `original` elsewhere.

    Posts that the probe does not recognise keep their scores, so nothing is forgotten.
    """
    return np.where(probe > np.maximum(original, 0), probe, original)


def predict_with_states(classifier: Classifier, texts: Sequence[str]) -> tuple[Scores, FloatArray]:
    """Return the scores of `classifier` for normalised `texts`, and its first stage's states."""
    if (transformer := classifier.stages[0].transformer) is None:
        raise ModelError("Only a transformer, such as deberta or fast, can be adapted.")
    scores, states = transformer.predict_with_states(texts)
    return classifier.apply_later_stages(texts, scores), states


@dataclass(frozen=True)
class AdaptedClassifier(Classifier):
    """`original`, with `probe` as one more stage."""

    original: Classifier
    probe: Probe

    @property
    def device(self) -> str:
        """The original's device."""
        return self.original.device

    @property
    def stages(self) -> list[Classifier]:
        """The original's stages, then the probe."""
        return [*self.original.stages, _ProbeStage(self.original, self.probe)]

    def predict(self, texts: Sequence[str]) -> Scores:
        """Score normalised `texts`. The families are always the original's."""
        scores, original, probed = _ProbeStage(self.original, self.probe).compute_stage_log_odds(
            texts
        )
        combined = combine_log_odds(original, probed)
        is_probe = combined != original
        scores.ai[is_probe] = combined[is_probe]
        scores.stage[is_probe] = len(self.original.stages)
        return scores


@dataclass(frozen=True)
class _ProbeStage(Classifier):
    original: Classifier
    probe: Probe

    def predict(self, texts: Sequence[str]) -> Scores:
        scores, _, probed = self.compute_stage_log_odds(texts)
        return Scores(probed, scores.families, scores.stage)

    def compute_stage_log_odds(self, texts: Sequence[str]) -> tuple[Scores, FloatArray, FloatArray]:
        """Return the original's scores of `texts`, its calibrated log-odds, and the probe's."""
        scores, states = predict_with_states(self.original, texts)
        slopes, intercepts = (
            np.take(values, scores.stage) for values in (self.probe.slopes, self.probe.intercepts)
        )
        original = scores.ai * slopes + intercepts
        return scores, original, self.probe.compute_log_odds(states, original)
