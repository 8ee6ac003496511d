"""Attribute a score to words by deleting them, with Captum's feature ablation."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from detector.common.statistics import FloatArray
from detector.models.classifier import Classifier
from detector.scoring.target import AttributionTarget
from detector.text.normalise import normalise_text
from detector.text.rewriting import Span
from detector.text.words import WORD_OR_PUNCTUATION

MAX_FEATURE_COUNT = 80
"""A longer post is ablated in this many runs of adjacent words, so its cost grows linearly."""


@dataclass(frozen=True)
class WordScorer:
    """Scores the normalised `text` with some words deleted. A punctuation mark is a word here."""

    classifier: Classifier
    target: AttributionTarget
    text: str
    _log_odds_by_text: dict[str, float] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def spans(self) -> list[Span]:
        """The span of each word in `text`."""
        return [match.span() for match in WORD_OR_PUNCTUATION.finditer(self.text)]

    @cached_property
    def log_odds(self) -> float:
        """The target for the whole text."""
        return float(self._score_texts([self.text])[0])

    def score_deletions(self, masks: Iterable[NDArray[np.bool_]]) -> FloatArray:
        """Return the target for each of `masks`, which is true for the words to delete."""
        return self._score_texts([self._delete_words(mask) for mask in masks])

    def _score_texts(self, texts: list[str]) -> FloatArray:
        """Score each distinct text once: deleting any mark of "!!!" gives the same one."""
        cache = self._log_odds_by_text
        if new_texts := [text for text in dict.fromkeys(texts) if text not in cache]:
            log_odds = self.target.compute_log_odds(self.classifier.predict(new_texts))
            cache.update(zip(new_texts, log_odds.tolist(), strict=True))
        return np.array([cache[text] for text in texts])

    def _delete_words(self, mask: NDArray[np.bool_]) -> str:
        text = self.text
        for start, end in reversed(list(compress(self.spans, mask))):
            joins_words = text[start - 1 : start].isalnum() and text[end : end + 1].isalnum()
            text = text[:start] + " " * joins_words + text[end:]
        return normalise_text(text)


def compute_ablation_attributions(scorer: WordScorer) -> FloatArray:
    """Return an attribution for each word of `scorer`, such that they add up to its log-odds.

    Each is the effect of deleting the word, plus an equal share of the difference between those
    effects' sum and the log-odds. A word whose deletion has no effect gets no share, unless that
    is true of every word.
    """
    import torch
    from captum.attr import FeatureAblation

    def compute_log_odds(is_kept: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(scorer.score_deletions(is_kept.numpy() == 0))

    word_count = len(scorer.spans)
    feature_count = min(word_count, MAX_FEATURE_COUNT)
    features = np.arange(word_count) * feature_count // word_count
    feature_effects = FeatureAblation(compute_log_odds).attribute(
        torch.ones(1, word_count, dtype=torch.float64),
        feature_mask=torch.from_numpy(features)[None],
        perturbations_per_eval=feature_count,
    )
    effects = feature_effects[0].numpy() / np.bincount(features)[features]
    gets_share = effects != 0 if effects.any() else np.ones(word_count, dtype=bool)
    return np.asarray(effects + gets_share * (scorer.log_odds - effects.sum()) / gets_share.sum())
