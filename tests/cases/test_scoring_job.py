"""Chunked scoring gives the same case as one call, and resumes without scoring a post twice."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pandas as pd
import pytest
from fakes import AI, HUMAN, KeywordClassifier, make_batch, make_fake_detector

from detector.cases.pending import PendingFile, ScoringPlan
from detector.cases.scoring_job import ScoringJob
from detector.cases.store import CaseStore
from detector.common.exceptions import CaseError, ModelError

TEXTS = [f"{(AI, HUMAN, 'gm')[row % 3]} {row}" for row in range(300)]


class RecordingClassifier(KeywordClassifier):
    """Records its texts, and raises ModelError on the call after `call_limit` calls."""

    def __init__(self, call_limit=None):
        self.calls, self.call_limit = [], call_limit

    def predict(self, texts):
        if len(self.calls) == self.call_limit:
            raise ModelError("Interrupted.")
        self.calls.append(list(texts))
        return super().predict(texts)


def make_job(texts=TEXTS, previous_count=0) -> ScoringJob:
    """Return a job for `texts`, whose first `previous_count` are already a case."""
    store, whole = CaseStore(), make_batch(text=texts)
    scored = replace(make_batch(text=texts[:previous_count]), strictness=0.05)
    case = store.create_case("Case", scored) if previous_count else store.reserve_case()
    plan = ScoringPlan("Case", len(texts), previous_count)
    return ScoringJob(store, case, plan, whole.dataset, scored)


def run_job(job, call_limit=None) -> list[str]:
    """Run `job` to its end, and return the texts that reached the classifier."""
    classifier = RecordingClassifier(call_limit)
    job.start(replace(make_fake_detector(), classifier=classifier), lambda _: None)
    job.wait()
    return [text for call in classifier.calls for text in call]


def assert_is_complete(case, texts=TEXTS):
    expected = replace(make_batch(text=texts), strictness=0.05).posts
    pd.testing.assert_frame_equal(case.load_batch().posts, expected)
    assert list(case.path.parent.iterdir()) == [case.path]


@pytest.mark.parametrize("previous_count", [0, 30])
def test_an_interrupted_job_resumes_without_rescoring(previous_count):
    job = make_job(previous_count=previous_count)
    first_texts = run_job(job, call_limit=2)
    assert isinstance(job.error, ModelError)
    saved_counts = [case.read_summary().post_count for case in job.store.list_cases()]
    assert saved_counts == [previous_count] * bool(previous_count)
    assert job.store.list_pending_cases() == [job.case]

    resumed = ScoringJob.load(job.store, job.case)
    assert resumed.done_count == job.done_count > 0
    scorable = [text for text in TEXTS[previous_count:] if not text.startswith("gm")]
    assert sorted(first_texts + run_job(resumed)) == sorted(scorable)
    assert_is_complete(job.case)


def test_a_text_that_repeats_in_later_chunks_is_scored_once():
    texts = [f"{AI} https://a.invalid/{row}" for row in range(300)]
    job = make_job(texts)
    assert run_job(job) == [AI]
    assert_is_complete(job.case, texts)


def test_a_damaged_chunk_is_scored_again():
    job = make_job()
    run_job(job, call_limit=3)
    with closing(sqlite3.connect(job.case.pending.path)) as connection, connection:
        connection.execute("UPDATE journal SET entry = replace(entry, '3.0', '9.0') WHERE key = 16")
    resumed = ScoringJob.load(job.store, job.case)
    assert resumed.done_count == 16
    run_job(resumed)
    assert_is_complete(job.case)


@pytest.mark.parametrize("previous_count", [0, 30])
def test_a_restart_between_saving_and_cleaning_up_keeps_the_case(previous_count, monkeypatch):
    job = make_job(previous_count=previous_count)
    with monkeypatch.context() as patch:
        patch.setattr(PendingFile, "delete", lambda _: None)
        run_job(job)
    job.case.set_note("post", 0, "Written afterwards")
    resumed = ScoringJob.load(job.store, job.case)
    assert (run_job(resumed), resumed.error) == ([], None)
    assert job.case.read_annotations().notes == {("post", "0"): "Written afterwards"}
    assert_is_complete(job.case)


def test_scoring_continues_when_its_progress_cannot_be_saved(monkeypatch):
    def fail_to_append(*_):
        raise CaseError("The disk is full.")

    job = make_job()
    with monkeypatch.context() as patch:
        patch.setattr(PendingFile, "append_scores", fail_to_append)
        run_job(job, call_limit=3)
    assert str(job.journal_error) == "The disk is full."
    assert ScoringJob.load(job.store, job.case).done_count == 16 < job.done_count
    run_job(job, call_limit=1)
    assert job.journal_error is None
    assert ScoringJob.load(job.store, job.case).done_count == job.done_count


def test_a_cancelled_job_leaves_no_file():
    job = make_job()
    run_job(job, call_limit=1)
    job.cancel()
    assert run_job(job) == []
    assert list(job.store.directory.iterdir()) == []


def test_a_pending_file_cannot_be_imported_as_a_case():
    job = make_job()
    run_job(job, call_limit=1)
    with pytest.raises(CaseError, match="missing"):
        job.store.import_case("partial.fintweet", job.case.pending.path.read_bytes())
