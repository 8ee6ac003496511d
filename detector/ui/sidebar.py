"""The open case, its filter, the model and the strictness, on every page."""

import streamlit as st

from detector.cases.scoring_job import ScoringJob
from detector.models.calibration import STRICTNESS_LEVELS
from detector.reporting import formatting
from detector.scoring.batch import ModelRecord
from detector.scoring.detector import Detector
from detector.ui import access, address, controls, filters, jobs, models, state, text
from detector.ui.state import CaseContext


def render_sidebar(context: CaseContext | None) -> None:
    """Show the settings of the open case `context`, or those for a new case if it is None."""
    if context:
        posts = formatting.format_count(len(context.batch), "post")
        text.render_caption(f"Case: {context.name} · {posts}")
        filters.render_filter_controls(context)
    else:
        controls.bind_to_address(
            st.selectbox,
            "model",
            "Model",
            models.get_default_model_name(),
            options=models.list_model_names(),
            accept_new_options=not access.is_shared(),
            help="deberta is the most accurate. You can also type the path of a model directory.",
        )
    with jobs.show_progress_bar("Fetching the model's base, once…") as on_download:
        _, notes = models.load_detector(models.get_selected_model_name(), on_download)
    for note in notes:
        text.render_warning(note)
    if context:
        _render_case_model(context)
    detector = models.get_selected_detector()
    if models.has_stale_calibration(detector):
        st.warning(
            "Your own calibration is for another model or an earlier version, so it is not used. "
            "Model → Recalibrate fits one to this model."
        )
    _render_strictness(context)
    _render_error_rates(context, detector)
    _render_sign_out()


def render_job_settings(job: ScoringJob) -> None:
    """Show the settings with which `job` scores a new case. They can change once it is saved."""
    posts = formatting.format_count(job.total_count, "post")
    text.render_caption(f"Scoring: {job.plan.name} · {posts}")
    rate = formatting.format_rate(job.scored.strictness)
    text.render_caption(f"{job.scored.model.name}, with {rate} false alarms allowed")
    _render_sign_out()


def _render_sign_out() -> None:
    if access.is_shared():
        st.button("Sign out", on_click=st.logout)


def _render_case_model(context: CaseContext) -> None:
    label = f"Model: {formatting.escape_markdown(context.batch.model.name)}"
    with st.popover(label, width="stretch"):
        st.caption("A case keeps its scores. Rescoring makes a new case with the same notes.")
        names = models.list_model_names()
        others = [name for name in names if name != context.batch.model.name]
        name = st.selectbox("Rescore with", others, key=controls.build_key("rescore", others))
        if st.button("Rescore as a new case"):
            jobs.start_rescore_job(context, name)
            st.rerun()


def _render_strictness(context: CaseContext | None) -> None:
    def save_strictness(strictness: float) -> None:
        if context:
            context.case.update_settings(strictness=strictness)
        else:
            address.update(strictness=str(strictness))

    controls.bind_value(
        st.segmented_control,
        "strictness",
        state.get_strictness(),
        save_strictness,
        "False alarms allowed",
        options=STRICTNESS_LEVELS,
        format_func=formatting.format_rate,
        required=True,
        help="The share of human posts that may be called AI. A lower share also catches less.",
    )


def _render_error_rates(context: CaseContext | None, detector: Detector) -> None:
    """Quote the rates of the model that scored the case, even if `detector` has replaced it."""
    model = context.batch.model if context else detector.info
    calibration = context.batch.calibration if context else detector.calibration
    if detector.info.fingerprint == model.fingerprint:
        record: ModelRecord | None = ModelRecord.from_detector(detector)
    else:
        record = context.batch.model_record if context else None
    is_recalibrated = record is not None and calibration != record.calibration
    metrics = record.metrics if record and not is_recalibrated else None
    strictness = state.get_strictness()
    rates = formatting.format_recall(metrics, calibration, strictness)
    text.render_caption(f"{model.name} at {formatting.format_rate(strictness)}: {rates}")
    if is_recalibrated:
        text.render_caption(f"Calibrated on {calibration.basis}.")
