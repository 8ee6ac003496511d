"""RF-Word2Vec, read from plain arrays so that loading it runs no code."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from detector.common.statistics import FloatArray
from detector.models.classical.word_vectors import WordVectors
from detector.models.classifier import Classifier, Scores
from detector.models.manifest import ModelDirectory

FOREST_FILENAME = "forest.npz"
_CHUNK_SIZE = 512


class ForestClassifier(Classifier):
    """All trees share one table of splits. A child below zero is `~row` of the leaf table."""

    def __init__(self, arrays: dict[str, NDArray[Any]]) -> None:
        """Build from `arrays`, the contents of `FOREST_FILENAME`."""
        self._vectors = WordVectors.from_arrays(arrays)
        self._roots, self._children = arrays["roots"], arrays["children"]
        self._feature, self._leaves = arrays["feature"], arrays["leaves"]
        self._threshold = arrays["threshold"].astype(np.float32)

    @classmethod
    def load(cls, directory: ModelDirectory, device: str | None, int8: bool) -> ForestClassifier:
        """Load `directory`. A forest runs on the CPU, so `device` and `int8` are ignored."""
        with np.load(directory.path / FOREST_FILENAME, allow_pickle=False) as arrays:
            return cls(dict(arrays))

    def predict(self, texts: Sequence[str]) -> Scores:
        """Score normalised `texts`."""
        features = self._vectors.transform(texts)
        chunks = np.split(features, range(_CHUNK_SIZE, len(texts), _CHUNK_SIZE))
        votes = np.concatenate([self._sum_votes(chunk) for chunk in chunks])
        return Scores.from_probabilities(votes / votes.sum(axis=1, keepdims=True))

    def _sum_votes(self, features: NDArray[np.float32]) -> FloatArray:
        tree_count = len(self._roots)
        nodes = np.tile(self._roots, len(features))
        active_indices = np.flatnonzero(nodes >= 0)
        while len(active_indices):
            split_indices = nodes[active_indices]
            goes_right = (
                features[active_indices // tree_count, self._feature[split_indices]]
                > self._threshold[split_indices]
            )
            nodes[active_indices] = self._children[split_indices, goes_right.astype(np.intp)]
            active_indices = active_indices[nodes[active_indices] >= 0]
        leaves = self._leaves[~nodes].reshape(len(features), tree_count, -1)
        return np.asarray(leaves.sum(axis=1, dtype=np.float64))
