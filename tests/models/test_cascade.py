import numpy as np
import pytest

from detector.models.cascade import Cascade, Ensemble
from detector.models.classifier import Classifier, Scores


class ScalingClassifier(Classifier):
    """Reads each text as a number, and multiplies it by `factor`."""

    def __init__(self, factor, families):
        self.factor, self.families, self.texts = factor, families, []

    def predict(self, texts):
        self.texts += texts
        log_odds = np.array([float(text) for text in texts]) * self.factor
        return Scores(log_odds, np.tile(self.families, (len(texts), 1)), np.zeros(len(texts), int))


@pytest.mark.parametrize(("first_weight", "expected"), [(0.0, 3.0), (0.25, 2.5)])
def test_only_posts_in_the_band_get_the_weighted_mean(first_weight, expected):
    first, second = ScalingClassifier(1, [1.0, 0.0]), ScalingClassifier(3, [0.0, 1.0])
    cascade = Cascade(Ensemble(first, second, first_weight), gate=-2, ceiling=4)
    scores = cascade.predict(["-3", "1", "5"])
    assert scores.ai.tolist() == [-3, expected, 5]
    assert scores.stage.tolist() == [0, 1, 0]
    assert scores.families[1].tolist() == [first_weight, 1 - first_weight]
    assert (first.texts, second.texts) == (["-3", "1", "5"], ["1"])
    assert cascade.stages[1].predict(["1"]).ai.tolist() == [expected]
