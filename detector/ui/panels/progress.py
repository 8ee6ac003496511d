"""A case whose posts are still being scored: its partial verdicts, and jobs that have failed."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from detector.cases.pending import ScoringPlan
from detector.cases.scoring_job import MAX_SINGLE_CHUNK_POSTS, ScoringJob
from detector.cases.store import Case
from detector.common.exceptions import CaseError, FintweetError, ModelError
from detector.reporting import formatting
from detector.reporting.tables import encode_table
from detector.scoring.batch import Batch
from detector.ui import address, controls, downloads, jobs, models, state, tables, text

_POLL_INTERVAL_SECONDS = 1.0
_TABLE_HEIGHT = 440
_ORDERS = ("Input order", "Likeliest AI")


def find_job_or_report() -> ScoringJob | None:
    """Return `jobs.find_current_job()`. If its file is damaged, say so and offer to delete it."""
    try:
        return jobs.find_current_job()
    except CaseError as error:
        case = state.get_case_store().get_case(address.get_value("case") or "")
        text.render_error(error)
        if st.button("Discard the unfinished scoring"):
            jobs.discard_job(case)
            st.rerun()
        return None


def render_partial_results(job: ScoringJob, page_title: str) -> None:
    """Show the verdicts that `job` has so far, in place of the page `page_title`."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="job-header"):
        st.title(formatting.escape_markdown(job.plan.name), anchor=False)
        address.render_link("detect", "New case", ":material/add:", case=None)
        if job.error is None:
            _render_discard_button(job, "Cancel")
    # On every page, so that a late poll from the last one replaces the verdicts and adds no copy.
    notice = st.empty()
    if page_title != "Detect":
        notice.info(f"{page_title} opens here once every post is scored.")
    interval = None if job.error else _POLL_INTERVAL_SECONDS
    st.fragment(_render_verdicts, run_every=interval)(job, job.error is None)


def render_addition_banner(job: ScoringJob) -> None:
    """Say that the page does not include the posts that `job` is adding."""

    def render_progress() -> None:
        _rerun_if_stopped(job)
        st.info(
            f"Adding posts: {job.done_count:,} of {job.total_count:,} are scored. This page leaves "
            "them all out until the last one is."
        )

    if job.error is None:
        st.fragment(render_progress, run_every=_POLL_INTERVAL_SECONDS)()


def render_failed_jobs() -> None:
    """Show why each of the user's stopped jobs failed, and offer to retry or discard it."""
    for job in jobs.list_jobs():
        if job.error is None:
            continue
        is_scored = job.done_count == job.total_count
        cause = job.error if isinstance(job.error, FintweetError) else f"{job.error!r}."
        posts = formatting.format_count(job.total_count, "post")
        text.render_error(
            f"“{job.plan.name}” is not saved. {cause} The scores of its {posts} are kept"
            + ("." if job.case.pending.path.exists() else " until the app stops.")
            if is_scored
            else f"Scoring “{job.plan.name}” stopped after {job.done_count:,} of {posts}. {cause}"
        )
        with st.container(horizontal=True):
            _render_recovery_buttons(job, is_scored)
            _render_discard_button(job, "Discard")


def list_unfinished_cases() -> dict[Case, str]:
    """Return a label for each of the user's cases whose scoring is unfinished."""
    labels = {job.case: _describe_plan(job.plan) for job in jobs.list_jobs()}
    for case in state.get_case_store().list_pending_cases():
        try:
            labels[case] = labels.get(case) or _describe_plan(case.pending.read_plan())
        except CaseError:  # opening it shows the cause
            labels[case] = f"{case.pending.path.name} · unreadable"
    return labels


def render_case_links(labels: dict[Case, str]) -> None:
    """Show a link to each unfinished case in `labels`. Opening one resumes its scoring."""
    for case, label in labels.items():
        icon = ":material/hourglass_top:"
        address.render_link("detect", formatting.escape_markdown(label), icon, case=case.id)


def _describe_plan(plan: ScoringPlan) -> str:
    posts = formatting.format_count(plan.post_count - plan.previous_post_count, "post")
    return f"{plan.name} · {'adding ' * bool(plan.previous_post_count)}{posts}, partial"


def _render_recovery_buttons(job: ScoringJob, is_scored: bool) -> None:
    case_id = job.case.id
    if isinstance(job.error, ModelError) and not job.plan.previous_post_count:
        detector = models.get_user_detector()
        label = f"Score them all with {formatting.escape_markdown(detector.info.name)}"
        if st.button(label, key=f"restart-{case_id}", type="primary"):
            batch = replace(job.scored, dataset=job.dataset)
            jobs.start_copy_job(job.plan.name, batch, detector, job.plan.source_case_id)
            jobs.discard_job(job.case)
            st.rerun()
    if st.button("Save again" if is_scored else "Try again", key=f"retry-{case_id}"):
        jobs.resume_job(job)
        if job.total_count <= MAX_SINGLE_CHUNK_POSTS:
            job.wait()
        address.update(case=case_id)
        st.rerun()
    if is_scored:
        downloads.render_download(
            "Download the verdicts",
            partial(encode_table, job.scored.results, ".csv"),
            state.build_filename(job.plan.name, ".csv", "verdicts"),
            key=f"unsaved-{case_id}",
        )


def _render_discard_button(job: ScoringJob, label: str) -> None:
    with st.popover(label, key=f"{label}-{job.case.id}"):
        kept = " The case keeps its earlier posts." * bool(job.plan.previous_post_count)
        text.render_line(f"Discard these posts and their scores so far?{kept}")
        if st.button("Discard the posts", key=f"confirm-{label}-{job.case.id}"):
            jobs.discard_job(job.case)
            st.rerun()


def _rerun_if_stopped(job: ScoringJob) -> None:
    if job.error or job not in jobs.list_jobs():
        st.rerun()


def _render_verdicts(job: ScoringJob, was_running: bool) -> None:
    if was_running:
        _rerun_if_stopped(job)
    # One read, so that the counts and the table describe the same posts.
    batch, first_row = job.scored, job.plan.previous_post_count
    if first_row:  # the sidebar can change them meanwhile
        batch = replace(job.case.refresh_batch(batch), columns=batch.columns)
    results = batch.results.iloc[first_row:]
    with st.container(gap="xsmall", key="partial-summary"):
        _render_status(job, len(results))
        text.render_verdict_counts(results["verdict"], "Scored so far")
    if results.empty:
        return
    left, right = st.columns([11, 9], gap="medium")
    with left, st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            order = controls.bind_to_address(
                st.segmented_control,
                "order",
                "Order",
                _ORDERS[0],
                options=_ORDERS,
                required=True,
                label_visibility="collapsed",
            )
            text.render_caption(f"Up to {tables.PAGE_ROW_COUNT} of the posts scored so far")
        scores = results["p_ai"].fillna(-1)
        listed = scores.head if order == _ORDERS[0] else scores.nlargest
        posts = _build_posts(batch, listed(tables.PAGE_ROW_COUNT).index)
        show = ("author", "family", "label", "disguise")
        post = tables.select_post(posts, "partial", show, height=_TABLE_HEIGHT, compact=True)
    if post is not None:
        with right:
            text.render_post_card(post)
            text.render_caption(
                "Each post's verdict is final. Explanations, notes, downloads, the AI share and "
                "the report follow once every post is scored and saved."
            )


def _render_status(job: ScoringJob, done_count: int) -> None:
    noun = "added post" if job.plan.previous_post_count else "post"
    counts = f"{done_count:,} of {formatting.format_count(job.total_count, noun)} scored"
    if job.error:
        label = f"**{'Not saved' if done_count == job.total_count else 'Partial'}:** {counts}."
    elif job.journal_error:
        label = f"**Partial:** {counts}."
        text.render_warning(f"{job.journal_error} A restart would lose the latest scores.")
    else:
        label = f"**Partial:** {counts}. Scores are saved as they arrive; you can close this tab."
    st.progress(done_count / job.total_count, label)


def _build_posts(batch: Batch, rows: pd.Index) -> pd.DataFrame:
    """Return `rows` of `batch.posts` without building the others."""
    dataset = replace(batch.dataset, table=batch.dataset.table.loc[rows].reset_index(drop=True))
    raw_scores = batch.raw_scores.loc[rows].reset_index(drop=True)
    # Only the whole column decides whether a date has the day first.
    columns = replace(batch.columns, time=None)
    subset = Batch(dataset, columns, raw_scores, batch.model, batch.calibration, batch.strictness)
    return subset.posts.set_axis(rows)
