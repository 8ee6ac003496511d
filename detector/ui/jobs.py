"""The scoring jobs of every user. Each outlives its browser tab, and resumes after a restart."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import streamlit as st

from detector.cases.pending import ScoringPlan, take_rows
from detector.cases.scoring_job import ScoringJob
from detector.cases.store import Case
from detector.common.exceptions import CaseError, ModelError
from detector.ingest.dataset import AppendResult, InputDataset
from detector.ingest.schema.columns import Columns, build_posts_table
from detector.scoring.batch import Batch
from detector.scoring.detector import Detector, ProgressCallback
from detector.ui import address, models, state
from detector.ui.state import CaseContext

# By the case's path and not by session, so that a reload or a second tab finds them.
_JOBS: dict[Path, ScoringJob] = {}
_JOBS_LOCK = threading.RLock()


def start_case_job(
    name: str,
    detector: Detector,
    dataset: InputDataset,
    columns: Columns,
    strictness: float,
    day_first: bool | None = None,
    source_case_id: str | None = None,
    **parameters: str,
) -> None:
    """Score `dataset` with `detector` as a new case `name`. The caller then reruns the page.

    The case has `columns`, `strictness`, `day_first` and the annotations of `source_case_id`,
    and opens with `parameters` in the address.
    """
    store = state.get_case_store()
    plan = ScoringPlan(name, len(dataset.table), source_case_id=source_case_id)
    empty = Batch.score(detector, take_rows(dataset, 0), columns, strictness)
    job = ScoringJob(
        store, store.reserve_case(), plan, dataset, replace(empty, day_first=day_first)
    )
    _register_job(job, detector)
    st.session_state[f"case-before-{job.case.id}"] = address.get_value("case")
    # A case stores its model's name, which does not locate a model that was loaded by path.
    model = address.get_value("model")
    path = model if model and Path(model).name != model else None
    address.update(case=job.case.id, model=path, **parameters)


def start_copy_job(name: str, batch: Batch, detector: Detector, source_case_id: str | None) -> None:
    """Score the dataset of `batch` again, with its settings, as `start_case_job` describes."""
    settings = batch.columns, batch.strictness, batch.day_first
    start_case_job(name, detector, batch.dataset, *settings, source_case_id)


def start_rescore_job(context: CaseContext, model_name: str) -> None:
    """Score the posts of `context` with `model_name` as a new case that keeps its annotations."""
    with show_progress_bar("Fetching the model's base, once…") as on_download:
        models.load_detector(model_name, on_download)
    detector = models.get_user_detector(model_name)
    name = f"{context.name} (rescored by {detector.info.name})"
    start_copy_job(name, context.batch, detector, context.case.id)


def start_addition_job(context: CaseContext, detector: Detector, appended: AppendResult) -> None:
    """Score the new rows of `appended` with `detector`, and add them to the case of `context`."""
    plan = ScoringPlan(context.name, len(appended.dataset.table), len(context.batch))
    scored = replace(context.batch, columns=appended.columns)
    job = ScoringJob(state.get_case_store(), context.case, plan, appended.dataset, scored)
    _register_job(job, detector)
    address.update(changes="1")


def find_current_job() -> ScoringJob | None:
    """Return the unfinished job of the case in the address, once it has verdicts to show.

    A job that a restart interrupted is resumed. Raises CaseError if its file cannot be read.
    """
    if not (case_id := address.get_value("case")):
        return None
    store = state.get_case_store()
    case = store.get_case(case_id)
    with _JOBS_LOCK:
        if case.path not in _JOBS and case.pending.path.exists():
            with st.spinner("Resuming…"):
                resume_job(ScoringJob.load(store, case))
    if (job := _JOBS.get(case.path)) and not job.first_verdicts.wait(0.1):
        with st.spinner("Scoring…"):
            job.first_verdicts.wait()
    return _JOBS.get(case.path)


def resume_job(job: ScoringJob) -> None:
    """Run the stopped `job` again, or set its `error` if its model is no longer available."""
    model, record = job.scored.model, job.scored.model_record
    detector = models.find_detector_for_batch(job.scored)
    with _JOBS_LOCK:
        _JOBS[job.case.path] = job
        if job.is_running:
            return
        if job.done_count == job.total_count:
            _start_job(job, None)
        elif detector is None:
            job.error = ModelError(
                f"The model that began scoring these posts, {model.name} {model.fingerprint[:8]}, "
                "was replaced or removed, and one model must score a whole case."
            )
        elif (
            not job.plan.previous_post_count
            and record
            and record.device != detector.classifier.device
        ):
            job.error = ModelError(
                f"Scoring began on {record.device} and would continue on "
                f"{detector.classifier.device}, whose scores differ slightly."
            )
        else:
            _start_job(job, detector)


def list_jobs() -> list[ScoringJob]:
    """Return the current user's jobs that are running or have failed."""
    directory = state.get_case_store().directory
    return [job for job in list(_JOBS.values()) if job.store.directory == directory]


def discard_job(case: Case) -> None:
    """Stop the job of `case`, if any, and delete its posts and scores.

    If that leaves the address without a case, it returns to the one that was open before.
    """
    with _JOBS_LOCK:
        if job := _JOBS.pop(case.path, None):
            job.cancel()
        case.pending.delete()
    if address.get_value("case") == case.id:
        previous_id = st.session_state.get(f"case-before-{case.id}")
        address.update(case=case.id if case.path.exists() else previous_id, changes=None)


@contextmanager
def show_progress_bar(label: str) -> Iterator[ProgressCallback]:
    """Yield a callback that draws a bar with `label`, for work in the page's own thread."""
    placeholder = st.empty()

    def report_progress(done_count: int, total_count: int) -> None:
        placeholder.progress(done_count / total_count, label)

    yield report_progress
    placeholder.empty()


def _register_job(job: ScoringJob, detector: Detector) -> None:
    # An overlong post is refused now, and not after the chunks before it.
    build_posts_table(job.dataset.table, job.scored.columns.text)
    with _JOBS_LOCK:
        if job.case.path in _JOBS or job.case.pending.path.exists():
            raise CaseError("Other posts are being added to this case. Add these afterwards.")
        _JOBS[job.case.path] = job
        _start_job(job, detector)


def _start_job(job: ScoringJob, detector: Detector | None) -> None:
    def publish_batch(batch: Batch) -> None:
        state.cache_batch(job.case, batch)
        _ = batch.posts  # built while the partial verdicts are still on screen
        _JOBS.pop(job.case.path, None)

    job.start(detector, publish_batch)
