"""One post under review: why it was scored so, and the analyst's correction and note."""

from typing import cast

import pandas as pd
import streamlit as st

from detector.analysis.evaluation.errors import find_nearest_correct
from detector.cases.reviews import build_training_data
from detector.reporting import formatting
from detector.reporting.tables import encode_table
from detector.ui import address, controls, downloads, models, notes, tables, text
from detector.ui.panels import explain
from detector.ui.state import CaseContext

_LABELS = {"As in the file": None, "Human": "human", "AI": "ai"}


def render_evidence(context: CaseContext, post: pd.Series, key: str) -> None:
    """Show `post` of `context` with its form, and on request the evidence. `key` names widgets."""
    detector = models.find_detector_for_batch(context.batch)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        card = st.container()
        render_correction_form(context, post, key)
        is_open = post["verdict"] != "unscored" and st.toggle(
            "Show attributions, the baseline and neighbours", key=f"{key}-why"
        )
        explanation = (
            explain.explain_with_spinner(detector, post["text"]) if is_open and detector else None
        )
        with card:
            text.render_post_card(post, explanation)
    if not is_open:
        return
    with right:
        if explanation:
            explain.render_top_words(explanation, key)
        baseline, _ = models.load_detector("baseline")
        strictness = context.batch.strictness
        result = baseline.score(post["text"], strictness=strictness, on_note=lambda _: None).iloc[0]
        probability = formatting.format_probability(result["p_ai"])
        text.render_line(
            f"The baseline says: {formatting.format_verdict(result)} (P(AI) {probability})."
        )
    st.subheader("The nearest posts that the model got right")
    nearest = context.get_or_compute(
        ("nearest", context.version, post.name),
        lambda: find_nearest_correct(context.posts, cast(int, post.name)),
    )
    columns = {
        "verdict": tables.make_verdict_column("Verdict"),
        "similarity": tables.make_percent_column("Similarity"),
        "text": tables.make_post_column(),
    }
    tables.render_table(nearest, columns, key=f"{key}-nearest")


def render_correction_form(context: CaseContext, post: pd.Series, key: str) -> None:
    """Show the label, pin and note of `post` in `context`, each saved as soon as it changes.

    `key` names the widgets.
    """
    row = int(cast(int, post.name))
    stored = context.reviews["label"].dropna().get(row)

    def save_label(choice: str) -> None:
        context.case.set_labels([row], _LABELS[choice])
        st.session_state[tables.CORRECTED_POST_KEY] = row
        address.update(post=row)

    notes.render_note(context, "post", row)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        controls.bind_value(
            st.segmented_control,
            f"{key}-label-{row}",
            next(choice for choice, label in _LABELS.items() if label == stored),
            save_label,
            "Correct label",
            options=list(_LABELS),
            required=True,
        )
        notes.render_pin(context, "post", row)


def render_training_download(context: CaseContext) -> None:
    """Offer the labelled posts of `context`, with its corrections, for `fintweet train`."""
    corrections = formatting.format_count(int(context.posts["corrected"].sum()), "correction")
    downloads.render_download(
        f"Export as training data ({corrections})",
        lambda: encode_table(build_training_data(context.posts), ".csv"),
        context.get_filename(".csv", "training-data"),
    )
