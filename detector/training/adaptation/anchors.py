"""Anchors: hidden states of human posts, stored with a model so that adapting needs no corpus.

A state is a mean over a post's tokens and layers, rounded to 8 bits. No text is stored.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from detector.common.exceptions import ModelError
from detector.common.statistics import FloatArray
from detector.models.adapted import predict_with_states
from detector.models.calibration import Calibration
from detector.models.classifier import Classifier
from detector.models.manifest import ModelDirectory
from detector.models.registry import load_classifier
from detector.models.transformer.weights import quantise_rows
from detector.scoring.detector import ProgressCallback
from detector.text.words import count_words
from detector.training.corpus import select_scorable

ANCHORS_FILENAME = "anchors.safetensors"
_MAX_ANCHORS = 3000
_CHUNK_SIZE = 128


@dataclass(frozen=True)
class EncodedPosts:
    """Each post's first-stage hidden `states`, `raw` score, deciding `stage` and word count."""

    states: FloatArray
    raw: FloatArray
    stage: NDArray[np.integer]
    word_counts: NDArray[np.integer]

    def compute_log_odds(self, calibration: Calibration) -> FloatArray:
        """Return the unadapted model's log-odds under `calibration`."""
        return calibration.compute_log_odds(self.raw, self.stage)

    def select(self, mask: NDArray[np.bool_]) -> EncodedPosts:
        """Return the posts where `mask` is true."""
        return EncodedPosts(
            self.states[mask], self.raw[mask], self.stage[mask], self.word_counts[mask]
        )


@dataclass(frozen=True)
class Anchors(EncodedPosts):
    """Encoded human posts, and the number of each one's source."""

    sources: NDArray[np.integer]


def encode_posts(
    classifier: Classifier, texts: Sequence[str], on_progress: ProgressCallback | None = None
) -> EncodedPosts:
    """Run `classifier` on normalised `texts`. `on_progress` receives the done and total counts."""
    chunks = []
    for start in range(0, len(texts), _CHUNK_SIZE):
        scores, states = predict_with_states(classifier, texts[start : start + _CHUNK_SIZE])
        chunks.append((states, scores.ai, scores.stage))
        if on_progress:
            on_progress(start + len(states), len(texts))
    states, raw, stage = map(np.concatenate, zip(*chunks, strict=True))
    return EncodedPosts(states, raw, stage, np.array([count_words(text) for text in texts]))


def write_anchors(
    directory: ModelDirectory, posts: pd.DataFrame, device: str | None = None
) -> None:
    """Store anchors in `directory`, from a sample of the human `posts` scored on `device`.

    `posts` has `text`, `label` and `source`, and must not have been trained on. A model without
    hidden states gets none. The fingerprint does not change.
    """
    classifier = load_classifier(directory, device)
    if classifier.stages[0].transformer is None:
        return
    human = select_scorable(posts[posts["label"] == "human"]).drop_duplicates("clean")
    human = human.sample(frac=1, random_state=0)
    # Sources take turns, so that small ones are not crowded out.
    order = np.argsort(human.groupby("source").cumcount().to_numpy(), kind="stable")
    human = human.iloc[order[:_MAX_ANCHORS]]
    encoded = encode_posts(classifier, human["clean"].tolist())
    mean = encoded.states.mean(axis=0)
    codes, scales = quantise_rows((encoded.states - mean).T.astype(np.float32))
    tensors = {
        "fingerprint": np.frombuffer(directory.fingerprint.encode(), np.uint8),
        "codes": np.ascontiguousarray(codes.T),
        "scales": scales,
        "mean": mean,
        "raw": encoded.raw.astype(np.float32),
        "stage": encoded.stage.astype(np.int8),
        "word_counts": encoded.word_counts.astype(np.int32),
        "sources": pd.factorize(human["source"])[0].astype(np.int32),
    }
    (directory.path / ANCHORS_FILENAME).write_bytes(save(tensors))


def load_anchors(directory: ModelDirectory) -> Anchors:
    """Read the anchors of `directory`. Raise ModelError if they are missing, damaged or stale."""
    path = directory.path / ANCHORS_FILENAME
    if not path.is_file():
        raise ModelError(
            f"The model {directory.name} cannot be adapted, because it has no {ANCHORS_FILENAME}. "
            "Use deberta, fast or a transformer trained with this release."
        )
    try:
        tensors = load_file(path)
        if tensors["fingerprint"].tobytes() != directory.fingerprint.encode():
            raise ModelError(f"{path} was made for other weights than those of {directory.name}.")
        return Anchors(
            tensors["codes"] * tensors["scales"] + tensors["mean"],
            tensors["raw"].astype(float),
            tensors["stage"],
            tensors["word_counts"],
            tensors["sources"],
        )
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise ModelError(f"{path} is damaged: {error}.") from error
