"""Scores a case's posts in chunks, saving each chunk, and writes the case after the last one."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from detector.cases.pending import ScoringPlan, take_rows
from detector.cases.store import Case, CaseStore
from detector.common.exceptions import CaseError
from detector.ingest.dataset import InputDataset
from detector.models.classifier import Classifier, Scores
from detector.scoring.batch import Batch
from detector.scoring.detector import Detector

logger = logging.getLogger(__name__)

MAX_SINGLE_CHUNK_POSTS = 100
# A small first chunk gives the first verdicts early. Larger ones fill the network's batches.
_FIRST_CHUNK_SIZE = 16
_MAX_CHUNK_SIZE = 4096
_MAX_DOUBLED_CHUNK_SECONDS = 2.0


class ScoringJob:
    """The scoring of `dataset` for `case`. Other threads may read its attributes at any time."""

    def __init__(
        self, store: CaseStore, case: Case, plan: ScoringPlan, dataset: InputDataset, scored: Batch
    ) -> None:
        """`scored` holds the leading rows of `dataset`, possibly none, and the case's settings."""
        self.store, self.case, self.plan, self.dataset = store, case, plan, dataset
        self.scored = scored
        self.error: Exception | None = None
        """Why the last run stopped before the case was saved."""
        self.journal_error: CaseError | None = None
        """Why the latest scores are in memory only."""
        self.first_verdicts = threading.Event()
        """Set once there are verdicts to show, or the run has ended."""
        self._is_cancelled = False
        self._journal_row_count = 0
        self._file_lock = threading.Lock()
        self._thread: threading.Thread | None = None

    @classmethod
    def load(cls, store: CaseStore, case: Case) -> ScoringJob:
        """Return the job in the pending file of `case`, a case of `store`. Raises CaseError."""
        job = cls(store, case, case.pending.read_plan(), *case.pending.load_progress())
        job._journal_row_count = len(job.scored)
        job.first_verdicts.set()
        return job

    @property
    def done_count(self) -> int:
        """The number of scored posts that the case does not hold yet."""
        return len(self.scored) - self.plan.previous_post_count

    @property
    def total_count(self) -> int:
        return self.plan.post_count - self.plan.previous_post_count

    @property
    def is_running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def start(self, detector: Detector | None, on_saved: Callable[[Batch], object]) -> None:
        """Score the remaining posts with `detector` in a new thread, and save the case.

        That thread then passes the whole batch to `on_saved`, or stores its failure in `error`.
        `detector` may be None only if no post remains.
        """

        def run_job() -> None:
            try:
                if detector:
                    self._score_remaining(detector)
                if self._save_case():
                    on_saved(self.scored)
            except Exception as error:  # the page shows it
                logger.error("Scoring the case %s stopped: %s", self.case.id, error)
                self.error = error
            self.first_verdicts.set()

        self.error = None
        self._thread = threading.Thread(target=run_job, daemon=True)
        self._thread.start()

    def wait(self, timeout: float | None = None) -> None:
        """Block until the run has ended, for at most `timeout` seconds."""
        if self._thread:
            self._thread.join(timeout)

    def cancel(self) -> None:
        """Stop after the current chunk, and delete the pending file. The case is unchanged."""
        with self._file_lock:
            self._is_cancelled = True
            self.case.pending.delete()

    def _score_remaining(self, detector: Detector) -> None:
        detector = replace(detector, classifier=_CachingClassifier(detector.classifier))
        is_small = self.total_count <= MAX_SINGLE_CHUNK_POSTS
        chunk_size = self.total_count if is_small else _FIRST_CHUNK_SIZE
        while self.done_count < self.total_count and not self._is_cancelled:
            started = time.perf_counter()
            rows = take_rows(self.dataset, len(self.scored) + chunk_size)
            self.scored = self.scored.extend(detector, rows, self.scored.columns)
            if time.perf_counter() - started < _MAX_DOUBLED_CHUNK_SECONDS:
                chunk_size = min(2 * chunk_size, _MAX_CHUNK_SIZE)
            if not is_small:
                self.first_verdicts.set()
                self._save_progress()

    def _save_progress(self) -> None:
        with self._file_lock:
            if self._is_cancelled:
                return
            try:
                if self._journal_row_count:
                    self.case.pending.append_scores(self.scored, self._journal_row_count)
                else:
                    self.case.pending.create(self.plan, self.dataset, self.scored)
            except CaseError as error:  # scoring continues, and the next chunk tries again
                self.journal_error = error
            else:
                self._journal_row_count, self.journal_error = len(self.scored), None

    def _save_case(self) -> bool:
        """Write the case, unless an earlier run did. Return False if the job was cancelled."""
        plan, case = self.plan, self.case
        with self._file_lock:
            if self._is_cancelled:
                return False
            if plan.previous_post_count:
                if case.read_summary().post_count != plan.post_count or not self._was_appended():
                    case.append_posts(self.scored, plan.previous_post_count)
            elif not case.path.exists():
                source = self.store.get_case(plan.source_case_id) if plan.source_case_id else None
                source = source if source and source.path.exists() else None
                self.store.create_case(plan.name, self.scored, source, case)
            case.pending.delete()
        return True

    def _was_appended(self) -> bool:
        return self.case.load_batch().dataset.inputs == self.dataset.inputs


class _CachingClassifier(Classifier):
    """Scores each distinct text once with `classifier`, however many chunks repeat it."""

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._rows: dict[str, tuple[Any, ...]] = {}

    @property
    def device(self) -> str:
        return self._classifier.device

    def predict(self, texts: Sequence[str]) -> Scores:
        if new_texts := [text for text in texts if text not in self._rows]:
            scores = self._classifier.predict(new_texts)
            rows = zip(scores.ai, scores.families, scores.stage, strict=True)
            self._rows.update(zip(new_texts, rows, strict=True))
        return Scores(*map(np.array, zip(*(self._rows[text] for text in texts), strict=True)))
