"""The Explain page: choose or type a post, and see why it got its verdict."""

import textwrap
from typing import cast

import pandas as pd
import streamlit as st

from detector.reporting import formatting
from detector.scoring.attribution import Explanation
from detector.scoring.detector import Detector
from detector.ui import address, charts, controls, explanation_charts, models, state, text
from detector.ui.panels import intake
from detector.ui.panels.explanation import render_explained_post
from detector.ui.state import CaseContext
from detector.ui.typed_posts import score_typed_posts

_MAX_LISTED_POSTS = 300
_MAX_OPTION_LENGTH = 120


def render_explain_page(context: CaseContext | None) -> None:
    """Explain the selected post of the open case `context`, an edit of it, or any typed text."""
    detector = models.get_selected_detector()
    left, right = st.columns([3, 2], gap="medium")
    with left:
        post = _select_post(context) if context else None
        typed_text, toward = _render_editor(detector, post)
        if not typed_text.strip():
            st.info("Type a post to see which words decide its verdict, or try the examples.")
            intake.render_examples_button()
            return
        # A browser rewrites the line endings of an unchanged text.
        if context and post is not None and typed_text.splitlines() == post["text"].splitlines():
            classes = context.batch.model.classes
            stored = context.annotations.attributions.get(cast(int, post.name))
            scoring_detector = models.find_detector_for_batch(context.batch)
            explanation = render_explained_post(post, scoring_detector, stored, toward)
        else:
            original, post = post, score_typed_posts(detector, [typed_text]).iloc[0]
            classes = detector.info.classes
            if context and models.find_detector_for_batch(context.batch) is None:
                post["model"] += f" {detector.info.fingerprint[:8]}"
                text.render_line(
                    "This text is scored by the installed model, not by the one that scored the "
                    "case, so the two scores cannot be compared."
                )
            elif original is not None:
                _render_score_change(original, post)
            explanation = render_explained_post(post, detector, toward=toward)
    with right:
        if explanation and explanation.words["attribution"].any():
            st.subheader("The words that counted most", anchor=False)
            render_top_words(explanation, "explain")
        if post["verdict"] != "unscored":
            _render_class_probabilities(post, classes)


def explain_with_spinner(detector: Detector, post_text: str) -> Explanation:
    """Return the explanation of `post_text` by `detector`, with a spinner while it is computed."""
    with st.spinner("Finding the words that counted…"):
        return models.get_explanation(detector, post_text)


def render_top_words(explanation: Explanation, key: str) -> None:
    """Show the largest attributions of `explanation` as the chart `key`."""
    charts.render_chart(explanation_charts.plot_top_words(explanation), f"{key}-words")


def _select_post(context: CaseContext) -> pd.Series | None:
    """Return the post that the address names, by default the one likeliest to be AI."""
    posts, selected = context.all_posts, state.get_selected_post(context)
    indices = context.posts["p_ai"].dropna().nlargest(_MAX_LISTED_POSTS).index.tolist()
    if selected is not None and selected.name not in indices:
        indices.insert(0, selected.name)
    if not indices:
        return None

    def format_option(index: str) -> str:
        excerpt = textwrap.shorten(posts["text"][int(index)], _MAX_OPTION_LENGTH, placeholder=" …")
        return f"{int(index) + 1}. {formatting.replace_bidi_controls(excerpt)}"

    options = [str(index) for index in indices]
    index = controls.bind_value(
        st.selectbox,
        "post",
        options[0] if selected is None else str(selected.name),
        lambda value: address.update(post=value),
        "Post",
        options=options,
        format_func=format_option,
        help="The posts likeliest to be AI. To explain any other, select it on Detect.",
    )
    return posts.iloc[int(index)]


def _render_editor(detector: Detector, post: pd.Series | None) -> tuple[str, str]:
    """Return the text to explain, at first that of `post`, and the class to explain it toward."""
    original_text = "" if post is None else post["text"]
    editor, actions = st.columns([4, 1], gap="small", vertical_alignment="bottom")
    typed_text = editor.text_area(
        "Text" if post is None else "Text (edit it to see the score move)",
        original_text,
        height=112,
        key=controls.build_key("edit", original_text),
    )
    with actions, st.container(gap="xsmall"):
        toward = controls.bind_to_address(
            st.selectbox,
            "toward",
            "Toward",
            "ai",
            options=list(dict.fromkeys(["ai", *detector.info.classes])),
            format_func=formatting.format_class_name,
        )
        # The text area submits an edit when it loses focus, so the button needs no action.
        st.button("Explain", type="primary", width="stretch")
    return typed_text, toward


def _render_score_change(original: pd.Series, edited: pd.Series) -> None:
    before, after = (formatting.format_probability(post["p_ai"]) for post in (original, edited))
    if "unscored" not in (original["verdict"], edited["verdict"]):
        text.render_line(
            f"After the edit, the probability of AI is still {after}."
            if before == after
            else f"The edit moves the probability of AI from {before} to {after}."
        )


def _render_class_probabilities(post: pd.Series, classes: list[str]) -> None:
    """Chart the `classes` of `post`. Families lead only where the verdict names one."""
    st.subheader("Class probabilities", anchor=False)
    by_family = explanation_charts.plot_class_probabilities(post, classes)
    if post["family"] or len(classes) == 2:
        charts.render_chart(by_family, "explain-families")
        return
    charts.render_chart(explanation_charts.plot_authorship(post), "explain-authorship")
    with st.expander("By family (not reliable for this post)"):
        text.render_caption(
            "No family is named for this post, so these estimates are not a finding."
        )
        charts.render_chart(by_family, "explain-families")
