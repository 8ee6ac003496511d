"""A post with the reasons for its verdict: the answer first, and the method one click away."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from detector.reporting import explanations, formatting
from detector.reporting.formatting import escape_html
from detector.reporting.palette import get_attribution_colour
from detector.scoring.attribution import MAX_CHARACTERS, Explanation
from detector.scoring.detector import Detector
from detector.ui import models, text


def render_explained_post(
    post: pd.Series,
    detector: Detector | None,
    stored: Mapping[str, Any] | None = None,
    toward: str = "ai",
) -> Explanation | None:
    """Show `post` shaded toward the class `toward`, and return its explanation, if it has one.

    `detector` must be the model that scored `post`, or None if that is no longer installed. Then
    `stored`, from `Explanation.to_dict`, is shown if given.
    """
    with st.container(gap="xsmall"):
        card = st.empty()
        with card.container(gap="xsmall"):
            text.render_post_card(post)
        if post["verdict"] == "unscored":
            return None
        metrics = _load_metrics(detector) if detector else None
        if detector:
            sentence = explanations.describe_score(post, detector.calibration, metrics)
            st.html(f"<div><b>{escape_html(sentence)}</b></div>")
        if (explanation := _get_explanation(post, detector, stored, toward)) is None:
            return None
        with card.container(gap="xsmall"):
            text.render_post_card(post, explanation)
        _render_reasons(explanation)
        _render_method(explanation, detector, metrics)
    return explanation


def _load_metrics(detector: Detector) -> dict[str, Any] | None:
    """Return the measured rates of `detector`, unless it has been recalibrated since."""
    metrics = detector.directory.load_metrics()
    is_valid = metrics and detector.calibration == detector.directory.load_calibration()
    return metrics if is_valid else None


def _get_explanation(
    post: pd.Series, detector: Detector | None, stored: Mapping[str, Any] | None, toward: str
) -> Explanation | None:
    if len(post["text"]) > MAX_CHARACTERS:
        text.render_caption(f"Only posts of up to {MAX_CHARACTERS:,} characters can be explained.")
        return None
    if detector:
        with st.spinner("Finding the words that counted…"):
            return models.get_explanation(detector, post["text"], toward)
    if stored:
        return Explanation.from_dict(stored)
    text.render_caption("The model that scored this post is no longer installed to explain it.")
    return None


def _render_reasons(explanation: Explanation) -> None:
    toward = explanation.toward
    legend = " ".join(
        f'<mark style="background:{get_attribution_colour(strength, toward)};color:inherit;'
        f'border-radius:3px;padding:0 0.3em">'
        f"{escape_html(explanations.name_side(toward, strength > 0))}</mark>"
        for strength in (0.8, -0.8)
    )
    icon = "✓" if explanation.faithfulness.passed else "✗"
    outcome, _, detail = explanations.summarise_check(explanation).partition(":")
    st.html(
        f'<div style="overflow-wrap:anywhere">'
        f"{escape_html(explanations.describe_phrases(explanation))}</div>"
        f'<div class="ft-small" style="margin:0.3rem 0">Shading: {legend} Stronger colour counts '
        "more.</div>"
        f'<div class="ft-small"><b>{icon} {outcome}:</b>{detail}</div>'
    )


def _render_method(
    explanation: Explanation, detector: Detector | None, metrics: dict[str, Any] | None
) -> None:
    scored_by = f"Scored by {explanation.result['model']}"
    paragraphs = [
        f"{scored_by} on {detector.classifier.device}."
        if detector
        else f"{scored_by}, and explained when the post was pinned.",
        explanations.describe_attributions(explanation),
        explanations.describe_removal(explanation),
        explanations.describe_score_basis(detector.calibration, metrics) if detector else "",
        "Links, mentions and quotation marks are never shaded: the model does not read them.",
        formatting.ASSUMED_PRIOR_NOTE,
    ]
    with st.expander("Method"):
        st.html(
            "".join(
                f'<p class="ft-small" style="margin:0 0 0.4rem">{escape_html(paragraph)}</p>'
                for paragraph in paragraphs
                if paragraph
            )
        )
