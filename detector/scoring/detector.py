"""The central class: load a model, score posts, explain a verdict."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import batched
from pathlib import Path

import numpy as np
import pandas as pd

from detector.common.exceptions import InputError
from detector.common.statistics import FloatArray
from detector.ingest.schema.columns import build_posts_table, find_text_column
from detector.models.calibration import DEFAULT_STRICTNESS, Calibration
from detector.models.classifier import Classifier
from detector.models.manifest import ModelDirectory
from detector.models.registry import load_model
from detector.scoring.attribution import Explanation, check_explainable, explain_post
from detector.scoring.recalibration import Recalibration, fit_recalibration
from detector.scoring.verdicts import ModelInfo, assign_verdicts, compute_log_odds
from detector.text.parallel import prepare_posts
from detector.text.preparation import PreparedPost

type ProgressCallback = Callable[[int, int], None]
type PostsInput = pd.DataFrame | Iterable[str] | str
# Large enough to fill batches of one length, small enough to report progress and share the device.
_CPU_CHUNK_SIZE, _GPU_CHUNK_SIZE = 1024, 8192


@dataclass(frozen=True)
class Detector:
    """A loaded model. One instance can serve many threads."""

    directory: ModelDirectory
    classifier: Classifier
    calibration: Calibration

    @classmethod
    def load(
        cls,
        model: str | Path = "deberta",
        *,
        device: str | None = None,
        calibration: str | Path | None = None,
        on_note: Callable[[str], None] = warnings.warn,
        on_download: ProgressCallback | None = None,
    ) -> Detector:
        """Load `model`, which is `deberta`, `fast`, `baseline` or a model directory, on `device`.

        `calibration` is a file from `fintweet recalibrate`. `on_download` receives the received
        and total bytes of a cascade's base. If that cannot be fetched, the first stage runs alone
        and `on_note` receives the reason.
        """
        directory = ModelDirectory.open(model)
        return cls(*load_model(directory, device, calibration, on_note, on_download))

    @property
    def info(self) -> ModelInfo:
        """The model's name, fingerprint, classes and stage names."""
        name = self.directory.name
        cascade = "cascade" in self.directory.settings
        stages = [f"{name} (small stage)", f"{name} (large stage)"] if cascade else [name]
        stages += [f"{name} (adapted stage)"] * ("probe" in self.directory.settings)
        return ModelInfo(name, self.directory.fingerprint, self.directory.classes, stages)

    def score(
        self,
        posts: PostsInput,
        *,
        strictness: float = DEFAULT_STRICTNESS,
        on_progress: ProgressCallback | None = None,
        on_note: Callable[[str], None] = warnings.warn,
    ) -> pd.DataFrame:
        """Return a row for each of `posts`: its own columns, `text`, then the result columns.

        `strictness` is the share of human posts that may be called AI: 0.001, 0.01 or 0.05.
        `on_progress` receives the scored and total counts, and `on_note` a note on obfuscation.
        """
        self.calibration.get_threshold(strictness)  # validate it before scoring
        table = self.build_posts_table(posts)
        texts = table["text"].tolist()
        prepared, raw_scores = self.prepare_and_score(texts, on_progress)
        results = assign_verdicts(raw_scores, self.info, self.calibration, strictness)
        if indices := [index for index, post in enumerate(prepared) if post.obfuscations]:
            kinds = dict.fromkeys(
                kind for index in indices for kind in prepared[index].obfuscations
            )
            on_note(
                f"Disguised posts: {len(indices):,} ({'; '.join(kinds)}). Only their plain English "
                f"text is scored. The first begins {texts[indices[0]][:60]!a}."
            )
        return pd.concat([table, results.set_axis(table.index)], axis=1)

    def explain(self, text: str, toward: str = "ai") -> Explanation:
        """Attribute the score of `text` to its words, for `toward`: `ai` or a model's class."""
        check_explainable(text, toward, self.info.classes)
        result = self.score(text, on_note=lambda _: None).iloc[0]
        return explain_post(text, toward, result, self.info, self.classifier, self.calibration)

    def recalibrated(
        self,
        known_human: PostsInput,
        on_progress: ProgressCallback | None = None,
        label_column: str | None = None,
    ) -> Detector:
        """Return this model with its calibration refitted on the posts `known_human`.

        Rows labelled AI are left out. `label_column` is None to detect the labels, or "" if a
        column of flags is not one. `on_progress` receives the scored and total counts.
        """
        proposal = self.propose_recalibration(known_human, on_progress, label_column)
        return replace(self, calibration=proposal.calibration)

    def propose_recalibration(
        self,
        known_human: PostsInput,
        on_progress: ProgressCallback | None = None,
        label_column: str | None = None,
    ) -> Recalibration:
        """Return what `recalibrated(known_human, on_progress, label_column)` would change."""
        return fit_recalibration(
            self.build_posts_table(known_human),
            label_column,
            lambda texts: self.compute_raw_scores(texts, on_progress),
            self.directory.load_calibration(),
            self.calibration,
        )

    def compute_log_odds(self, texts: Sequence[str]) -> FloatArray:
        """Return the calibrated log-odds of AI for `texts`; NaN where a text cannot be scored."""
        return compute_log_odds(self.compute_raw_scores(texts), self.calibration)

    def build_posts_table(self, posts: PostsInput) -> pd.DataFrame:
        """Return `posts` as a table whose last column is `text`."""
        if not isinstance(posts, pd.DataFrame):
            if isinstance(posts, Path | bytes):
                raise InputError("Read a file first: score(read_posts(path)).")
            texts = [posts] if isinstance(posts, str) else posts
            column = texts if isinstance(texts, pd.Series) else list(texts)
            return build_posts_table(pd.DataFrame({"text": column}), "text")
        return build_posts_table(posts, find_text_column(posts), self.info.class_columns)

    def compute_raw_scores(
        self, texts: Sequence[str], on_progress: ProgressCallback | None = None
    ) -> pd.DataFrame:
        """Return the raw scores of `texts` for `assign_verdicts`, reporting to `on_progress`."""
        return self.prepare_and_score(texts, on_progress)[1]

    def prepare_and_score(
        self, texts: Sequence[str], on_progress: ProgressCallback | None = None
    ) -> tuple[list[PreparedPost], pd.DataFrame]:
        """Return each of `texts` prepared, and `compute_raw_scores(texts, on_progress)`."""
        is_gpu = not self.classifier.device.startswith("CPU")
        columns = self.info.class_columns[1:]
        # Each distinct text is scored once, among others of its length. Row 0 is for the unscored.
        distinct_texts = sorted(dict.fromkeys(texts), key=len)
        distinct_posts: list[PreparedPost] = []
        row_by_text: dict[str, int] = {}
        outputs = [np.array([[np.nan, 0, *[np.nan] * len(columns)]])]
        chunk_size = _GPU_CHUNK_SIZE if is_gpu else _CPU_CHUNK_SIZE
        for chunk in batched(
            prepare_posts(distinct_texts, overlaps_gpu=is_gpu), chunk_size, strict=False
        ):
            distinct_posts += chunk
            new_texts = []
            for post in chunk:
                if not post.unscored_reason and post.text not in row_by_text:
                    row_by_text[post.text] = len(row_by_text) + 1
                    new_texts.append(post.text)
            if new_texts:
                scores = self.classifier.predict(new_texts)
                outputs.append(np.column_stack([scores.ai, scores.stage, scores.families]))
            if on_progress:
                on_progress(len(distinct_posts) * len(texts) // len(distinct_texts), len(texts))

        post_by_text = dict(zip(distinct_texts, distinct_posts, strict=True))
        posts = [post_by_text[text] for text in texts]
        rows = [0 if post.unscored_reason else row_by_text[post.text] for post in posts]
        raw, stage, *families = np.concatenate(outputs)[rows].T
        raw_scores = {
            "raw": raw,
            "stage": stage.astype(np.intp),
            "words": np.array([post.word_count for post in posts], dtype=np.intp),
            "unscored": pd.array([post.unscored_reason for post in posts], dtype="str"),
        }
        return posts, pd.DataFrame(raw_scores | dict(zip(columns, families, strict=True)))
