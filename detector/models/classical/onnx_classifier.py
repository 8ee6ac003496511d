"""The papers' other estimators: TF-IDF or Word2Vec features into an ONNX graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from detector.models.classical.word_vectors import WordVectors, extract_alphabetic_words
from detector.models.classifier import Classifier, Scores
from detector.models.manifest import ModelDirectory
from detector.models.onnx_session import create_onnx_session

GRAPH_FILENAME, INPUT_NAME = "estimator.onnx", "features"
_CHUNK_SIZE = 256


@dataclass(frozen=True)
class Tfidf:
    """TF-IDF features over a fixed vocabulary."""

    columns: dict[str, int]
    """Each spelling's column. The forms of a lemma share one."""
    idf: NDArray[np.float32]

    def transform(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one unit-length row for each of the normalised `texts`."""
        features = np.zeros((len(texts), len(self.idf)), dtype=np.float32)
        for row, text in zip(features, texts, strict=True):
            if column_indices := [
                self.columns[word]
                for word in extract_alphabetic_words(text)
                if word in self.columns
            ]:
                weights = np.bincount(column_indices, minlength=len(row)) * self.idf
                row[:] = weights / np.linalg.norm(weights)
        return features

    def to_arrays(self) -> dict[str, NDArray[np.generic]]:
        """Return the arrays to store."""
        return {
            "words": np.array(" ".join(self.columns)),
            "columns": np.array(list(self.columns.values()), dtype=np.int32),
            "idf": self.idf,
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[np.generic]]) -> Tfidf:
        """Build from `arrays`, as `to_arrays` returns them."""
        columns = zip(str(arrays["words"]).split(), arrays["columns"].tolist(), strict=True)
        return cls(dict(columns), arrays["idf"].astype(np.float32))


FeatureExtractor = Tfidf | WordVectors
# Each is stored as <name>.npz.
FEATURE_EXTRACTORS: dict[str, type[FeatureExtractor]] = {"tfidf": Tfidf, "word2vec": WordVectors}


def build_feature_matrix(
    extractors: Sequence[FeatureExtractor], texts: Sequence[str]
) -> NDArray[np.float32]:
    """Concatenate the features that each of `extractors` gives for `texts`."""
    return np.hstack([extractor.transform(texts) for extractor in extractors])


@dataclass(frozen=True)
class _ClassicalSettings:
    features: list[Literal["tfidf", "word2vec"]]


class ClassicalClassifier(Classifier):
    """An estimator exported to ONNX, with its feature extractors."""

    def __init__(self, directory: Path, features: Sequence[str]) -> None:
        """Read the graph, and the extractors named in `features`, from `directory`."""
        self._extractors = []
        for name in features:
            with np.load(directory / f"{name}.npz", allow_pickle=False) as arrays:
                self._extractors.append(FEATURE_EXTRACTORS[name].from_arrays(dict(arrays)))
        self._session = create_onnx_session(directory / GRAPH_FILENAME)

    @classmethod
    def load(cls, directory: ModelDirectory, device: str | None, int8: bool) -> Self:
        """Load `directory`. The graph runs on the CPU, so `device` and `int8` are ignored."""
        return cls(directory.path, directory.parse_settings(_ClassicalSettings).features)

    def predict(self, texts: Sequence[str]) -> Scores:
        """Score normalised `texts`."""
        chunks = batched(texts, _CHUNK_SIZE, strict=False)
        inputs = ({INPUT_NAME: build_feature_matrix(self._extractors, chunk)} for chunk in chunks)
        outputs = [self._session.run(["probabilities"], feed)[0] for feed in inputs]
        # Float32 sums can fall just outside 0 to 1.
        return Scores.from_probabilities(np.concatenate(outputs).astype(np.float64).clip(0, 1))
