"""Two posts: which one did a model write?"""

import streamlit as st

from detector.analysis.pan.pairs import compare_pair
from detector.reporting import formatting
from detector.ui import models, state, text
from detector.ui.panels.explanation import render_explained_post
from detector.ui.typed_posts import score_typed_posts


def render_pair_comparison() -> None:
    """Compare two typed posts with the model and strictness that Detect uses."""
    with st.form("pair", border=False):
        texts = [
            column.text_area(f"{ordinal} post", key=f"pair-{ordinal}")
            for column, ordinal in zip(
                st.columns(2, gap="medium"), ("First", "Second"), strict=True
            )
        ]
        st.form_submit_button("Which is AI?", type="primary")
    if not all(typed_text.strip() for typed_text in texts):
        st.info("Enter two posts, one by a person and one by a model, in either order.")
        return
    detector = models.get_selected_detector()
    posts = score_typed_posts(detector, texts)
    verdicts = posts["verdict"].tolist()
    with st.container(gap="xsmall"):
        answer = formatting.format_pair_result(compare_pair(detector, *texts), verdicts)
        st.subheader(answer, anchor=False)
        summary = ("neither is", "one is", "both are")[verdicts.count("ai")]
        text.render_line(
            f"Judged separately, as on Detect, {summary} called AI by {detector.info.name} at a "
            f"strictness of {formatting.format_rate(state.get_strictness())}."
        )
    for column, (_, post) in zip(st.columns(2, gap="medium"), posts.iterrows(), strict=True):
        with column:
            render_explained_post(post, detector)
