"""Train and score each row once. Results are cached on disk, so a killed run resumes."""

import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from detector.analysis.pan.pairs import ABSTAIN, compute_min_confidence
from detector.common.exceptions import ModelError
from detector.common.files import write_atomically
from detector.common.statistics import sigmoid
from detector.models.calibration import Calibration
from detector.models.classifier import Classifier, Scores
from detector.models.manifest import MANIFEST_FILENAME, ModelDirectory
from detector.models.registry import load_classifier
from detector.models.transformer.base_download import fetch_base_checkpoint
from detector.research.papers.plan import BenchmarkRow
from detector.research.papers.samples import Sample, get_held_out_split
from detector.research.papers.sizes import SampleSizes
from detector.training.recipe import Recipe, load_recipe
from detector.training.train import train_model

type Record = dict[str, Any]
"""A model's answers by split, and its size and speed; or `not_run` and the reason."""

PENDING: Record = {"not_run": "not run yet"}
_TIMED_POST_COUNT = 64
_TIMED_SECONDS = 0.5


@dataclass(frozen=True)
class _LoadedModel:
    classifier: Classifier
    size: int
    classes: list[str] | None = None
    calibration: Calibration | None = None


@dataclass(frozen=True)
class BenchmarkRun:
    """One row of one table, with one seed."""

    table: str
    row: BenchmarkRow
    seed: int
    sample: Sample
    sizes: SampleSizes
    work_directory: Path
    device: str | None
    log: Callable[[str], None]

    def load_record(self) -> Record:
        """Return the cached record, or `PENDING`."""
        try:
            return dict(json.loads(self._get_cache_path(".json").read_bytes()))
        except FileNotFoundError, ModelError:  # the latter if a shipped model is missing
            return PENDING

    def score(self) -> None:
        """Train the model unless it exists, and cache its predictions. A failure is retried."""
        if "not_run" not in self.load_record():
            return
        self.log(f"{self.table}: {self.row.title}")
        # Only the window sweep chooses between rows, so only it needs `val`.
        skipped = ("train",) if self.table == "windows" else ("train", "val")
        try:
            model = self._load_model()
            answers = {
                split: self._extract_predictions(
                    model, model.classifier.predict(posts["clean"].tolist())
                )
                for split, posts in self.sample.items()
                if split not in skipped
            }
        except ModelError as error:
            self.log(f"Not run. {error}")
            if not self.row.shipped:
                self._save_record({"not_run": "not run: its checkpoint could not be loaded"})
            return
        self._save_record({"answers": answers, "size": model.size})

    def measure_speed(self) -> None:
        """Add the classifier's throughput to the record, unless it has one."""
        record = self.load_record()
        if "not_run" in record or "speed" in record:
            return
        self.log(f"Timing {self.row.title}")
        classifier = self._load_model().classifier
        texts = self.sample[get_held_out_split(self.sample)]["clean"].tolist()[:_TIMED_POST_COUNT]
        classifier.predict(texts[:16])  # engines load on first use
        start, post_count = time.perf_counter(), 0
        while (seconds := time.perf_counter() - start) < _TIMED_SECONDS:
            post_count += len(classifier.predict(texts).ai)
        self._save_record(record | {"speed": post_count / seconds, "device": classifier.device})

    def get_pair_confidence(self) -> float:
        """Return the confidence below which the model abstains; an uncalibrated one never does."""
        if self.row.detector:
            return ABSTAIN
        return compute_min_confidence(
            ModelDirectory.open(self.row.shipped or self._get_cache_path()).load_calibration()
        )

    def _extract_predictions(self, model: _LoadedModel, scores: Scores) -> list[Any]:
        """Log-odds of AI in the detection table, and the most probable class in the others."""
        if self.table == "detection":
            calibration = model.calibration
            return list(
                (
                    calibration.compute_log_odds(scores.ai, scores.stage)
                    if calibration
                    else scores.ai
                ).tolist()
            )
        # Uncalibrated, because calibration assumes that half of all posts are human.
        ai = sigmoid(scores.ai)[:, None]
        most_probable = np.hstack([1 - ai, ai * scores.families]).argmax(axis=1)
        return list(np.array(model.classes)[most_probable].tolist())

    def _load_model(self) -> _LoadedModel:
        if self.row.detector:
            from detector.research.papers.open_detector import OpenDetector

            detector = OpenDetector(self.row.detector, self.device)
            return _LoadedModel(detector, detector.size)
        if self.row.shipped:
            directory = ModelDirectory.open(self.row.shipped)
        elif (self._get_cache_path() / MANIFEST_FILENAME).exists():
            directory = ModelDirectory.open(self._get_cache_path())
        else:
            posts = pd.concat([self.sample["train"], self.sample["val"]], ignore_index=True)
            directory = train_model(
                self._build_recipe(),
                posts,
                self._get_cache_path(),
                device=self.device,
                log=self.log,
            )
        # Not `Detector.load`: offline, it would put the first stage under the cascade's name.
        if directory.base:
            fetch_base_checkpoint(directory.base)
        classifier = load_classifier(directory, self.device)
        return _LoadedModel(
            classifier,
            _measure_model_size(directory),
            directory.classes,
            directory.load_calibration(),
        )

    def _build_recipe(self) -> Recipe:
        recipe = load_recipe(self.row.recipe, seed=self.seed)
        if recipe.grid:
            recipe = replace(recipe, grid_points=self.sizes.grid_points or None)
        if self.table == "detection" and recipe.kind == "transformer":
            recipe = replace(recipe, epochs=self.sizes.epochs or recipe.epochs)
        if self.row.window:
            recipe = replace(recipe, word2vec=recipe.word2vec | {"window": self.row.window})
        return recipe

    def _get_cache_path(self, suffix: str = "") -> Path:
        """Return a path keyed by the model and the posts, so that a change invalidates it."""
        if self.row.shipped:
            directory = ModelDirectory.open(self.row.shipped)
            name, model = (
                directory.path.name,
                f"{directory.fingerprint}{directory.load_calibration()}",
            )
        elif self.row.detector:
            name, model = Path(self.row.detector).name, self.row.detector
        else:
            recipe = self._build_recipe()
            defaults = vars(Recipe(recipe.name, description=recipe.description))
            overrides = {
                key: value for key, value in vars(recipe).items() if value != defaults[key]
            }
            name, model = recipe.name, repr(overrides)
        posts = pd.util.hash_pandas_object(pd.concat(self.sample)[["clean", "family"]]).sum()
        key = hashlib.sha256(f"{model}{posts}".encode()).hexdigest()[:8]
        return self.work_directory / self.table / f"{name}-{key}{suffix}"

    def _save_record(self, record: Record) -> None:
        path = self._get_cache_path(".json")
        path.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(path) as file:
            file.write(json.dumps(record).encode())


def _measure_model_size(directory: ModelDirectory) -> int:
    """Bytes that the model needs on disk, with its base and its first stage."""
    files = [directory.path / name for name in directory.checksums]
    files += [directory.base.path] if directory.base else []
    first = directory.open_first_stage()
    return sum(file.stat().st_size for file in files) + (_measure_model_size(first) if first else 0)
