"""The interface that every model kind implements."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from detector.common.statistics import FloatArray

if TYPE_CHECKING:
    from detector.models.transformer.deberta import TransformerClassifier


@dataclass(frozen=True)
class Scores:
    """Uncalibrated outputs, one row per post."""

    ai: FloatArray
    """Log-odds that a model wrote the post."""
    families: FloatArray
    """If one did, the probability of each class after `human`."""
    stage: NDArray[np.intp]
    """Which stage of a cascade decided; 0 for any other model."""

    @classmethod
    def from_outputs(cls, outputs: FloatArray) -> Scores:
        """Build from `outputs`, whose rows hold the AI log-odds and then the family logits."""
        weights = np.exp(outputs[:, 1:] - outputs[:, 1:].max(axis=1, keepdims=True))
        families = weights / weights.sum(axis=1, keepdims=True)
        return cls(outputs[:, 0], families, np.zeros(len(outputs), dtype=np.intp))

    @classmethod
    def from_probabilities(cls, probabilities: FloatArray) -> Scores:
        """Build from rows of class `probabilities`, `human` first."""
        logs = np.log(probabilities + 1e-4)
        ai = np.log(probabilities[:, 1:].sum(axis=1) + 1e-4) - logs[:, 0]
        return cls.from_outputs(np.column_stack([ai, logs[:, 1:]]))


class Classifier(Protocol):
    """Subclass it to inherit `stages` and `transformer`.

    A model kind also has a `load(directory, device, int8)` class method, for `registry.py`.
    """

    @property
    def device(self) -> str:
        """The display name of the device that it runs on."""
        return "CPU"

    @property
    def stages(self) -> Sequence[Classifier]:
        """The classifiers that `Scores.stage` indexes."""
        return [self]

    @property
    def transformer(self) -> TransformerClassifier | None:
        """This stage's interface for gradients and pooled hidden states, if it has them."""
        return None

    def apply_later_stages(self, texts: Sequence[str], scores: Scores) -> Scores:
        """Return the final scores of `texts`, given the `scores` of the first stage."""
        return scores

    @abstractmethod
    def predict(self, texts: Sequence[str]) -> Scores:
        """Score normalised `texts`. A text's scores must not depend on the others."""
