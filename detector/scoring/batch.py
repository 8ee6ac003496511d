"""A scored batch: what the pages, the report and a saved case all work on."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from detector.common.cache import Cache
from detector.common.exceptions import InputError, ModelError
from detector.common.statistics import FloatArray, sigmoid
from detector.ingest.dataset import InputDataset
from detector.ingest.schema.columns import Columns, build_posts_table, find_family_column
from detector.ingest.schema.fields import extract_post_fields
from detector.ingest.schema.labels import normalise_class_name, parse_labels
from detector.ingest.schema.timestamps import parse_timestamps
from detector.models.calibration import DEFAULT_STRICTNESS, Calibration
from detector.scoring.detector import Detector, ProgressCallback
from detector.scoring.verdicts import ModelInfo, assign_verdicts
from detector.text.parallel import prepare_posts
from detector.text.preparation import PreparedPost

_MAX_CACHED_RESULTS = 24


def compute_threshold_probabilities(
    calibration: Calibration, word_counts: NDArray[np.integer], strictness: float
) -> dict[str, FloatArray]:
    """Return the `p_ai` thresholds of `calibration` at `strictness` for posts of `word_counts`.

    A post is AI above its `ai_threshold`, and shows no sign of AI below its `human_threshold`.
    """
    ai_log_odds = calibration.get_ai_thresholds(word_counts, strictness)
    return {
        "human_threshold": sigmoid(np.minimum(calibration.human_below, ai_log_odds)),
        "ai_threshold": sigmoid(ai_log_odds),
    }


def _tabulate_prepared_posts(posts: Iterable[PreparedPost]) -> pd.DataFrame:
    rows = [(post.text, ", ".join(post.obfuscations)) for post in posts]
    return pd.DataFrame(rows, columns=["clean", "disguise"], dtype="str")


@dataclass(frozen=True)
class ModelRecord:
    """What a report says about the scoring model, kept so that the report outlives the model."""

    description: str
    metrics: dict[str, Any] | None
    """The model's measured error rates, as `ModelDirectory.load_metrics` returns them."""
    calibration: Calibration
    """The model's own calibration, with which `metrics` were measured."""
    device: str = ""
    """The device that scored the batch, since devices differ slightly in their scores."""

    @classmethod
    def from_detector(cls, detector: Detector) -> ModelRecord:
        """Read the record from the model directory of `detector`."""
        directory = detector.directory
        description = directory.training.get("recipe", {}).get("description", "")
        metrics, calibration = directory.load_metrics(), directory.load_calibration()
        return cls(description, metrics, calibration, detector.classifier.device)


@dataclass(frozen=True)
class Batch:
    """Posts with their raw scores, and the settings that turn those into verdicts."""

    dataset: InputDataset
    columns: Columns
    raw_scores: pd.DataFrame
    model: ModelInfo
    calibration: Calibration
    strictness: float = DEFAULT_STRICTNESS
    seconds: float = 0.0
    day_first: bool | None = None
    model_record: ModelRecord | None = None
    """None in a case that was saved in format 1."""
    _cache: Cache = field(
        default_factory=lambda: Cache(_MAX_CACHED_RESULTS), compare=False, repr=False
    )

    @classmethod
    def score(
        cls,
        detector: Detector,
        dataset: InputDataset,
        columns: Columns,
        strictness: float = DEFAULT_STRICTNESS,
        on_progress: ProgressCallback | None = None,
    ) -> Batch:
        """Score the text column, named in `columns`, of `dataset` with `detector`.

        `strictness` is the share of human posts that may be called AI. `on_progress` receives the
        number of posts scored and the total.
        """
        texts = build_posts_table(dataset.table, columns.text)["text"].tolist()
        started = time.perf_counter()
        prepared, raw_scores = detector.prepare_and_score(texts, on_progress)
        seconds = time.perf_counter() - started
        batch = cls(
            dataset,
            columns,
            raw_scores,
            detector.info,
            detector.calibration,
            strictness,
            seconds,
            model_record=ModelRecord.from_detector(detector),
        )
        batch.get_or_compute("prepared", lambda: _tabulate_prepared_posts(prepared))
        return batch

    def rescore(self, detector: Detector, on_progress: ProgressCallback | None = None) -> Batch:
        """Return the same posts and settings scored by `detector`, reporting to `on_progress`."""
        batch = Batch.score(detector, self.dataset, self.columns, self.strictness, on_progress)
        return replace(batch, day_first=self.day_first)

    def extend(
        self,
        detector: Detector,
        dataset: InputDataset,
        columns: Columns,
        on_progress: ProgressCallback | None = None,
    ) -> Batch:
        """Return this batch with the further rows of `dataset` scored by `detector`.

        `dataset` and `columns` come from `append_dataset`. `on_progress` counts only the new rows.
        """
        if detector.info.fingerprint != self.model.fingerprint:
            raise ModelError(
                f"These posts were scored by the model {self.model.fingerprint}, so "
                f"{detector.info.fingerprint} cannot score more of them. Rescore them all first."
            )
        new_rows = replace(dataset, table=dataset.table.iloc[len(self) :])
        added = Batch.score(detector, new_rows, columns, self.strictness, on_progress)
        batch = replace(
            added,
            dataset=dataset,
            raw_scores=pd.concat([self.raw_scores, added.raw_scores], ignore_index=True),
            calibration=self.calibration,
            seconds=self.seconds + added.seconds,
            day_first=self.day_first,
            model_record=self.model_record or added.model_record,
            _cache=Cache(_MAX_CACHED_RESULTS),
        )
        prepared = pd.concat([self._prepared, added._prepared], ignore_index=True)
        batch.get_or_compute("prepared", lambda: prepared)
        return batch

    @property
    def is_recalibrated(self) -> bool:
        """Whether the calibration is known to differ from the model's own."""
        return self.model_record is not None and self.calibration != self.model_record.calibration

    def __len__(self) -> int:
        return len(self.raw_scores)

    def get_or_compute[T](self, name: str, compute: Callable[[], T]) -> T:
        """Cache the result of `compute` under `name`. It must depend on the texts alone.

        Copies of the batch at another strictness or calibration share the result.
        """
        return self._cache.get_or_compute((self.columns.text, name), compute)

    @cached_property
    def results(self) -> pd.DataFrame:
        """The table that `fintweet score` writes."""
        own = build_posts_table(self.dataset.table, self.columns.text, self.model.class_columns)
        verdicts = assign_verdicts(self.raw_scores, self.model, self.calibration, self.strictness)
        return pd.concat([own, verdicts], axis=1)

    @cached_property
    def posts(self) -> pd.DataFrame:
        """The results under fixed column names, which is what every analysis reads."""
        posts = self.results.loc[:, "text":].copy()
        probabilities = posts[self.model.class_columns].fillna(0).to_numpy()
        label, true_class = self._get_parsed("labels", self._parse_true_labels)
        return posts.assign(
            clean=self._prepared["clean"].array,
            words=self.raw_scores["words"],
            disguise=self._prepared["disguise"].array,
            top_class=np.array(self.model.classes)[probabilities.argmax(axis=1)],
            **{name: self._fields[name] for name in self._fields.columns if name != "time"},
            time=self._times[0],
            label=label,
            true_class=true_class,
            **compute_threshold_probabilities(
                self.calibration, self.raw_scores["words"].to_numpy(), self.strictness
            ),
        )

    @property
    def notes(self) -> list[str]:
        """Messages for the user about how the posts and their times were read."""
        return self.dataset.notes + self._times[1]

    @property
    def _prepared(self) -> pd.DataFrame:
        return self.get_or_compute(
            "prepared",
            lambda: _tabulate_prepared_posts(prepare_posts(self.results["text"].tolist())),
        )

    @property
    def _fields(self) -> pd.DataFrame:
        return self._get_parsed(
            "fields", lambda: extract_post_fields(self.dataset.table, self.columns)
        )

    @property
    def _times(self) -> tuple[pd.Series, list[str]]:
        return self._get_parsed("times", self._parse_times)

    def _get_parsed[T](self, name: str, parse: Callable[[], T]) -> T:
        # A partly scored batch shares its cache with a copy that has all the rows.
        key = (name, self.columns, self.day_first, len(self.dataset.table))
        return self._cache.get_or_compute(key, parse)

    def _parse_times(self) -> tuple[pd.Series, list[str]]:
        notes: list[str] = []
        try:
            return parse_timestamps(self._fields["time"], self.day_first, notes.append), notes
        except InputError as error:  # the verdicts do not need the times
            return parse_timestamps(self._get_role_column(None)), [
                f"{error} Until then the posts are undated."
            ]

    def _parse_true_labels(self) -> tuple[pd.Series, pd.Series]:
        """Return each post's true label and class; both are missing where the file has none."""
        cells = self._get_role_column(self.columns.label)
        label, true_class = parse_labels(cells)["label"], self._parse_classes(cells)
        label = label.mask(label.isna() & true_class.notna(), "ai")
        if column := find_family_column(self.dataset.table, self.columns):
            families = self._parse_classes(self.dataset.table[column], keep_unknown=True)
            true_class = true_class.fillna(families.where((label == "ai") & (families != "human")))
        return label, true_class

    def _parse_classes(self, cells: pd.Series, keep_unknown: bool = False) -> pd.Series:
        """Read `cells` as class names. `keep_unknown` also accepts a generator not known here."""
        parsed, names = parse_labels(cells), cells.map(normalise_class_name).astype("str")
        verbatim = names.isin(self.model.classes) | (parsed["family"] == "other")
        if keep_unknown:
            verbatim |= parsed["label"].isna() & ~names.isin(("", "unknown", "none", "n_a", "nan"))
        return names.where(verbatim, parsed["family"])

    def _get_role_column(self, column: str | None) -> pd.Series[str]:
        table = self.dataset.table
        return table[column] if column else pd.Series("", index=table.index, dtype="str")
