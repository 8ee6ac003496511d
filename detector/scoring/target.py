"""The model output that an attribution explains."""

from dataclasses import dataclass

import numpy as np

from detector.common.statistics import FloatArray, logit, sigmoid
from detector.models.calibration import Calibration
from detector.models.classifier import Scores


@dataclass(frozen=True)
class AttributionTarget:
    """The log-odds of AI, or of one class, under `calibration` for the cascade's `stage`."""

    calibration: Calibration
    stage: int
    class_index: int | None
    """An index into the model's classes, where 0 is human; None for AI."""

    def compute_log_odds(self, scores: Scores) -> FloatArray:
        """Return the target for each row of the stage's raw `scores`."""
        stages = np.full(len(scores.ai), self.stage)
        ai = self.calibration.compute_log_odds(scores.ai, stages)
        if not self.class_index:
            return ai if self.class_index is None else -ai
        families = self.calibration.compute_family_probabilities(scores.families, stages)
        return logit(sigmoid(ai) * families[:, self.class_index - 1])
