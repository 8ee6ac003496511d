"""A post as the mean of its words' Word2Vec vectors, after the baseline paper's cleaning."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from detector.text.words import HASHTAG

_LETTERS = re.compile(r"[a-z]{2,}")


def extract_alphabetic_words(normalised: str) -> list[str]:
    """Return the lower-case words of `normalised` text, without hashtags, emoji or numbers."""
    return _LETTERS.findall(HASHTAG.sub(" ", normalised).lower())


@dataclass(frozen=True)
class WordVectors:
    """Word2Vec features over a fixed vocabulary."""

    rows: dict[str, int]
    """Each spelling's row. Stop words have none, and the forms of a lemma share one."""
    vectors: NDArray[np.float32]

    def transform(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return the mean word vector of each of the normalised `texts`."""
        features = np.zeros((len(texts), self.vectors.shape[1]), dtype=np.float32)
        for index, text in enumerate(texts):
            if row_indices := [
                self.rows[word] for word in extract_alphabetic_words(text) if word in self.rows
            ]:
                features[index] = self.vectors[row_indices].mean(axis=0)
        return features

    def to_arrays(self) -> dict[str, NDArray[np.generic]]:
        """Return the arrays to store."""
        return {
            "words": np.array(" ".join(self.rows)),
            "word_rows": np.array(list(self.rows.values()), dtype=np.int32),
            "vectors": self.vectors.astype(np.float16),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[np.generic]]) -> WordVectors:
        """Build from `arrays`, as `to_arrays` returns them."""
        rows = dict(zip(str(arrays["words"]).split(), arrays["word_rows"].tolist(), strict=True))
        return cls(rows, arrays["vectors"].astype(np.float32))
