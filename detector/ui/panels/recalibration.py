"""Recalibrate: preview thresholds fitted on known-human posts, then apply or undo them."""

from dataclasses import replace

import streamlit as st

from detector.cases.store import Case
from detector.common.exceptions import CaseError
from detector.common.files import compute_sha256
from detector.ingest.dataset import load_files
from detector.ingest.schema.columns import build_posts_table, find_flag_column
from detector.models.calibration import Calibration
from detector.reporting import formatting
from detector.scoring.detector import Detector
from detector.scoring.recalibration import Recalibration
from detector.ui import downloads, jobs, models, state, text
from detector.ui.panels.rate_changes import render_rate_changes

_UPLOAD_COUNT_KEY = "recalibration_upload_count"


def render_recalibration(detector: Detector) -> None:
    """Show the calibration of `detector`, and a preview of the one that an upload would give."""
    st.write(
        "If too many people in your feed are accused, fit the thresholds to posts that you know "
        "people wrote, such as those from before November 2022. It takes 100 posts; 300 allow a "
        "lower 1% threshold."
    )
    key = f"known-human-{st.session_state.setdefault(_UPLOAD_COUNT_KEY, 0)}"
    if files := st.file_uploader("Known-human posts", accept_multiple_files=True, key=key):
        with text.display_errors():
            if proposal := _get_proposal(
                detector, [(file.name, file.getvalue()) for file in files]
            ):
                _render_proposal(detector, proposal)
    text.render_line(f"Now calibrated on {detector.calibration.basis}.")
    with st.container(horizontal=True):
        if detector.calibration != detector.directory.load_calibration():
            downloads.render_download(
                "Download for --calibration", detector.calibration.to_json, "calibration.json"
            )
        _render_undo(detector)


def _get_proposal(detector: Detector, files: list[tuple[str, bytes]]) -> Recalibration | None:
    dataset = load_files(files)
    columns = dataset.get_columns()
    posts, label_column = build_posts_table(dataset.table, columns.text), None
    if not columns.label and (name := find_flag_column(posts)):
        meanings = {"1 means AI": name, "It is not about authorship": ""}
        question = f"The column {formatting.escape_markdown(name)} holds flags such as 0 and 1."
        if (meaning := st.radio(question, list(meanings), None, horizontal=True)) is None:
            return None
        label_column = meanings[meaning]
    checksums = tuple(compute_sha256(content) for _, content in files)
    with jobs.show_progress_bar("Scoring…") as report_progress:
        proposal = state.RESULT_CACHE.get_or_compute(
            ("recalibration", detector.info.fingerprint, checksums, label_column),
            lambda: detector.propose_recalibration(posts, report_progress, label_column),
        )
    return replace(proposal, previous=detector.calibration)


def _render_proposal(detector: Detector, proposal: Recalibration) -> None:
    strictness, context = state.get_strictness(), state.get_current_case()
    st.subheader(
        f"Before and after, with {formatting.format_rate(strictness)} false alarms allowed"
    )
    render_rate_changes(proposal.compare_rates(strictness))
    for note in proposal.notes:
        text.render_caption(note)
    has_case = context is not None and context.batch.model.fingerprint == detector.info.fingerprint
    with st.container(horizontal=True):
        apply = st.button(
            f"Apply to {'this case and ' * has_case}new cases", type="primary", key="recalibrate"
        )
        discard = st.button("Discard")
    if apply:
        models.save_calibration(detector, proposal.calibration)
        if context and has_case:
            context.case.update_settings(calibration=proposal.calibration)
    if apply or discard:
        st.session_state[_UPLOAD_COUNT_KEY] += 1
        st.rerun()


def _render_undo(detector: Detector) -> None:
    if not (applied := models.list_calibrations(detector)):
        return
    cases = [case for case in state.get_case_store().list_cases() if _uses_any(case, applied)]
    scope = f" in {formatting.format_count(len(cases), 'case')} and" if cases else ""
    if st.button(f"Return to the model's own calibration{scope} for new cases", key="undo"):
        for case in cases:
            case.update_settings(calibration=detector.directory.load_calibration())
        # Last, so that the button remains if a case could not be written.
        models.save_calibration(detector, None)
        st.rerun()


def _uses_any(case: Case, calibrations: list[Calibration]) -> bool:
    """Return whether `case` has one of `calibrations`, with or without a manual threshold."""
    try:
        current = case.read_calibration()
    except CaseError:  # the Cases page reports it
        return False
    return any(
        (each.model, each.slopes, each.intercepts)
        == (current.model, current.slopes, current.intercepts)
        for each in calibrations
    )
