"""Everything that shows users' text goes through here, so that it stays text."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape

import pandas as pd
import streamlit as st

from detector.common.exceptions import FintweetError
from detector.ingest.markup import decode_entities
from detector.reporting import formatting
from detector.reporting.formatting import escape_html
from detector.reporting.palette import get_attribution_colour, get_badge_style, get_class_colour
from detector.scoring.attribution import Explanation
from detector.ui import address

_OPTION_NAMES = {
    "--text-column": "the Text column box",
    "--label-column": "Label under Columns",
    "--date-order": "Dates under Columns",
    "--encoding": "Encoding under Reading options",
    "--delimiter": "Delimiter under Reading options",
    "--sheet": "Sheet under Reading options",
}


def render_error(message: object) -> None:
    """Show `message` as an error."""
    st.error(_format_message(message))


def render_warning(message: object) -> None:
    """Show `message` as a warning."""
    st.warning(_format_message(message))


@contextmanager
def display_errors() -> Iterator[None]:
    """Show a FintweetError that the block raises, and continue after the block."""
    try:
        yield
    except FintweetError as error:
        render_error(error)


def render_caption(message: str) -> None:
    """Show `message` in small print."""
    st.html(f'<div class="ft-small">{escape_html(message)}</div>')


def render_line(message: str) -> None:
    """Show `message` as a line of body text."""
    st.html(f"<div>{escape_html(message)}</div>")


def format_post_text(post: str) -> str:
    """Return the HTML that shows `post` as its readers saw it, with entities decoded."""
    return escape_html(decode_entities(post))


def format_badge(verdict: str) -> str:
    """Return the HTML of a badge for `verdict`."""
    name = escape_html(formatting.format_verdict_name(verdict))
    return f'<span class="ft-badge" style="{get_badge_style(verdict)}">{name}</span>'


def format_account_link(handle: str) -> str:
    """Return the HTML of a link to the Account page of `handle`."""
    url = escape(address.build_url("account", account=handle))
    attributes = f'class="ft-link" href="{url}" data-account="{escape(handle)}"'
    return f"<a {attributes}><bdi>{escape_html(handle)}</bdi></a>"


def format_score_bar(p_ai: float, human_threshold: float | None, ai_threshold: float | None) -> str:
    """Return the HTML of a bar of length `p_ai`, with a mark at each threshold that is known.

    `human_threshold` and `ai_threshold` are probabilities, and also decide the bar's colour.
    """
    verdict, marks = "unscored", ""
    if human_threshold is not None and ai_threshold is not None:
        verdict = (
            "ai" if p_ai > ai_threshold else "human" if p_ai < human_threshold else "inconclusive"
        )
        marks = f'<b style="left:{human_threshold:.1%}"></b><b style="left:{ai_threshold:.1%}"></b>'
    style = f"width:{p_ai:.1%};background:{get_class_colour(verdict)}"
    return f'<div class="ft-bar"><i style="{style}"></i>{marks}</div>'


def render_post_card(post: pd.Series, explanation: Explanation | None = None) -> None:
    """Show `post` whole, under its verdict. With `explanation`, its words are shaded."""
    body = _format_shaded_text(explanation) if explanation else format_post_text(post["text"])
    time, label = post.get("time"), post.get("label")
    facts = [
        post.get("author") and format_account_link(post["author"]),
        post.get("is_repost") and "Repost",
        isinstance(time, pd.Timestamp) and f"{time:%Y-%m-%d %H:%M} UTC",
        post.get("id") and f"id <bdi>{escape_html(post['id'])}</bdi>",
        isinstance(label, str) and f"Labelled {'AI' if label == 'ai' else 'human'}",
        f"Model: {escape_html(post['model'])}",
    ]
    scale = _format_scale(post["p_ai"], post.get("human_threshold"), post.get("ai_threshold"))
    st.html(
        f'<div class="ft-post" style="border-color:{get_class_colour(post["verdict"])}">'
        f'<div class="ft-verdict">{escape_html(formatting.format_verdict(post))}</div>{scale}'
        f'<div class="ft-text">{body}</div>'
        f'<div class="ft-small">{" · ".join(fact for fact in facts if fact)}</div></div>'
    )
    if disguise := post.get("disguise"):
        st.warning(f"This post is disguised with {disguise}. It was scored as its plain text.")


def render_verdict_counts(verdicts: pd.Series, title: str = "Posts") -> None:
    """Show the number of `verdicts` under `title`, and of each kind as figures and a bar."""
    counts = verdicts.value_counts()
    order = ("ai", "inconclusive", "human", "unscored")
    figures = "".join(
        f'<div><span class="ft-key" style="background:{get_class_colour(name)}"></span>'
        f"{formatting.format_verdict_name(name)}<b>{counts.get(name, 0):,}</b></div>"
        for name in order
    )
    bars = "".join(
        f'<span style="flex:{counts[name]};background:{get_class_colour(name)}"></span>'
        for name in order
        if name in counts
    )
    st.html(
        f'<div class="ft-counts"><div>{title}<b>{len(verdicts):,}</b></div>{figures}</div>'
        f'<div class="ft-stack">{bars}</div>'
    )


def _format_message(message: object) -> str:
    """Return `message` as literal Markdown, with the command's options named as the page's."""
    text = str(message)
    for flag, name in _OPTION_NAMES.items():
        text = text.replace(flag, name)
    return formatting.escape_markdown(text)


def _format_scale(p_ai: float, human_threshold: float | None, ai_threshold: float | None) -> str:
    if pd.isna(p_ai):
        return ""
    caption = f"Probability of AI: {formatting.format_probability(p_ai)}"
    if human_threshold is None or ai_threshold is None:
        return f'<div class="ft-small">{caption}</div>'
    if any(abs(p_ai - threshold) < 0.006 for threshold in (human_threshold, ai_threshold)):
        # Rounded to a whole percentage, it could read as on the other side of the threshold.
        caption += f" ({formatting.format_percent(p_ai, 1)})"
    low, high = (formatting.format_percent(value, 1) for value in (human_threshold, ai_threshold))
    return (
        f'<div class="ft-scale">{format_score_bar(p_ai, human_threshold, ai_threshold)}</div>'
        f'<div class="ft-small">{caption} · no sign below {low}, AI above {high}</div>'
    )


def _format_shaded_text(explanation: Explanation) -> str:
    return "".join(
        f'<mark style="background:{get_attribution_colour(strength, explanation.toward)}">'
        f"{format_post_text(segment)}</mark>"
        if strength
        else format_post_text(segment)
        for segment, strength in explanation.get_segments()
    )
