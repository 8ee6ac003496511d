"""Adapt: fit the model to the open case's labels, preview the effect, then adopt or discard it."""

from typing import TYPE_CHECKING

import streamlit as st

from detector.common.exceptions import InputError
from detector.models.manifest import get_user_model_path, list_user_models
from detector.reporting import formatting
from detector.scoring.detector import Detector
from detector.ui import access, address, jobs, models, state, text
from detector.ui.panels import intake
from detector.ui.panels.rate_changes import render_rate_changes
from detector.ui.state import CaseContext

if TYPE_CHECKING:
    from detector.training.adaptation.storage import Adaptation

_PREVIEW_PARAMETER = "adapt"


def render_adaptation(detector: Detector) -> None:
    """Offer to adapt `detector` to the labels of the open case."""
    st.write(
        "If the model misses a kind of AI post, teach it from your labels. About 200 such posts "
        "work well, and human posts from the same feed keep its people from being accused."
    )
    if (context := state.get_current_case()) is None:
        st.info("Open a case with labelled posts first, or label some on Errors.")
        intake.render_labelled_sources()
        return
    labels = context.all_posts["label"]
    human_posts = formatting.format_count(int((labels == "human").sum()), "human post")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"This case has **{(labels == 'ai').sum():,} AI** and **{human_posts}**.")
        address.render_link("errors", "Label more", ":material/label:", **{"tab-errors": "Label"})
    if not address.get_value(_PREVIEW_PARAMETER):
        if st.button("Adapt to these labels", type="primary"):
            address.update(**{_PREVIEW_PARAMETER: "preview"})
            st.rerun()
        return
    with text.display_errors():
        _render_preview(context, _get_adaptation(context, detector))


def _get_adaptation(context: CaseContext, detector: Detector) -> Adaptation:
    from detector.training.adaptation.adapt import adapt_model
    from detector.training.adaptation.storage import read_adaptation_record

    if record := read_adaptation_record(detector.directory):
        detector = models.get_user_detector(record.original_name)
    with jobs.show_progress_bar("Adapting…") as report_progress:
        return context.get_or_compute(
            ("adaptation", context.version, detector.calibration.to_json()),
            lambda: adapt_model(
                detector,
                context.all_posts,
                strictness=context.batch.strictness,
                on_progress=report_progress,
            ),
            filtered=False,
        )


def _render_preview(context: CaseContext, adaptation: Adaptation) -> None:
    record = adaptation.record
    before, after = (
        formatting.format_percent(rate)
        for rate in (record.changes[0].before, record.changes[0].after)
    )
    st.subheader(f"It catches {after} of your AI posts, against {before} before")
    render_rate_changes(record.changes)
    for note in record.notes:
        text.render_caption(note)
    with st.form("adopt", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Name", _suggest_name(record.original_name), width=280)
            adopt = st.form_submit_button("Adopt and rescore", type="primary")
            discard = st.form_submit_button("Discard")
        st.caption(
            "Adopting saves a new model and scores these posts with it as a new case, with your "
            "labels and notes. Its rates there are too good, because it was fitted on them."
            + " Everyone who uses this server can select the model."
            * access.is_shared()
        )
    if adopt:
        if (path := get_user_model_path(name.strip())).exists():
            raise InputError(f"A model named {path.name} exists already. Choose another name.")
        adaptation.save(path)
        jobs.start_rescore_job(context, path.name)
    if adopt or discard:
        address.update(**{_PREVIEW_PARAMETER: None})
        st.rerun()


def _suggest_name(original_name: str) -> str:
    existing = list_user_models()
    names = (f"{original_name}-adapted-{number}" for number in range(1, len(existing) + 2))
    return next(name for name in names if name not in existing)
