"""Two models in sequence: the second scores only the posts that the first is unsure of."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from detector.models.classifier import Classifier, Scores


@dataclass(frozen=True)
class Ensemble(Classifier):
    """The weighted mean of two models' scores, in which `first` has `first_weight`."""

    first: Classifier
    second: Classifier
    first_weight: float

    def predict(self, texts: Sequence[str]) -> Scores:
        """Score normalised `texts` with both models."""
        return self.combine_scores(texts, self.first.predict(texts))

    def combine_scores(self, texts: Sequence[str], first_scores: Scores) -> Scores:
        """Score normalised `texts`, given the first model's `first_scores` for them."""
        second_scores, weight = self.second.predict(texts), self.first_weight
        return Scores(
            weight * first_scores.ai + (1 - weight) * second_scores.ai,
            weight * first_scores.families + (1 - weight) * second_scores.families,
            second_scores.stage,
        )


@dataclass(frozen=True)
class Cascade(Classifier):
    """`ensemble` scores the posts that its first model puts from `gate` to `ceiling` log-odds."""

    ensemble: Ensemble
    gate: float
    ceiling: float

    @property
    def device(self) -> str:
        """The first stage's device."""
        return self.ensemble.first.device

    @property
    def stages(self) -> list[Classifier]:
        """The classifiers that `Scores.stage` indexes."""
        return [self.ensemble.first, self.ensemble]

    def predict(self, texts: Sequence[str]) -> Scores:
        """Score normalised `texts`."""
        return self.apply_later_stages(texts, self.ensemble.first.predict(texts))

    def apply_later_stages(self, texts: Sequence[str], scores: Scores) -> Scores:
        """Update the first stage's `scores` for those of `texts` that it is unsure of."""
        rows = np.flatnonzero((scores.ai >= self.gate) & (scores.ai <= self.ceiling))
        if len(rows):
            combined = self.ensemble.combine_scores(
                [texts[row] for row in rows.tolist()],
                Scores(scores.ai[rows], scores.families[rows], scores.stage[rows]),
            )
            scores.ai[rows], scores.families[rows] = combined.ai, combined.families
            scores.stage[rows] = 1
        return scores
