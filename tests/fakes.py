"""A model whose answers can be worked by hand, and other shared test helpers."""

import os
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from detector import Detector
from detector.ingest.dataset import InputDataset
from detector.ingest.schema.columns import find_columns
from detector.models.calibration import Calibration
from detector.models.classifier import Classifier, Scores
from detector.models.manifest import ModelDirectory
from detector.scoring.batch import Batch

SHARED_DIRECTORY = Path(__file__).parents[2] / "shared"
MARKUP_POST = (
    "$BTC to $90k **now** <img src=x onerror=alert(1)> [see](http://a.invalid) =1+1 they say"
)
# Model-written, like all the text in these tests; the fake model decides by keyword.
HUMAN, UNSURE, AI = (
    "sold my shares this morning lol",
    "the market opened flat this morning",
    "let us delve into the market this morning",
)

CALIBRATION = Calibration(
    model="",
    basis="nothing",
    slopes=[1.0],
    intercepts=[0.0],
    thresholds={"0.001": 5.0, "0.01": 2.0, "0.05": 1.0},
    length_offsets=[0.0, 0.0, 0.0, 2.0],
    human_below=-1.0,
    ai_quantiles=np.linspace(0, 10, 101).tolist(),
    share_threshold=1.0,
    share_false_alarms=[0.0, 0.1, 0.2],
    share_caught=[0.8, 0.9, 1.0],
    author_mean=-3.0,
    author_spread=0.5,
    post_spread=1.0,
    named_families={},
)


class KeywordClassifier(Classifier):
    """Log-odds: +3 for each "delve", -3 for each "lol". Llama has 90% of the AI probability."""

    def predict(self, texts):
        ai = np.array([3.0 * (text.count("delve") - text.count("lol")) for text in texts])
        return Scores(ai, np.tile([0.9, 0.1], (len(texts), 1)), np.zeros(len(texts), dtype=np.intp))


@dataclass(frozen=True)
class FakeDirectory(ModelDirectory):
    """A model directory that exists only in memory."""

    calibration_changes: dict = field(default_factory=dict)

    def load_calibration(self) -> Calibration:
        return replace(CALIBRATION, model=self.fingerprint, **self.calibration_changes)


def make_fake_detector(weights: str = "", **calibration) -> Detector:
    """Another `weights` gives the same model another fingerprint, as a new release does."""
    training = {"recipe": {"description": "A keyword counter."}}
    checksums = {"weights": weights} if weights else {}
    classes = ["human", "llama", "gpt"]
    directory = FakeDirectory(
        Path("nowhere"), "fake", "fake", classes, checksums, {}, training, calibration
    )
    return Detector(directory, KeywordClassifier(), directory.load_calibration())


def make_batch(detector=None, **columns) -> Batch:
    table = pd.DataFrame(columns, dtype="str")
    loaded = InputDataset(table, {"posts.csv": "ab" * 32})
    return Batch.score(detector or make_fake_detector(), loaded, find_columns(table))


def skip_unless_gensim() -> None:
    skip_unless_available(find_spec("gensim"), "gensim; run `fintweet setup --word2vec`")


def skip_unless_available(present, what: str) -> None:
    """Skips on a user's machine; CI installs everything, so there it fails."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
