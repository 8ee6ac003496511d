"""A scored batch on the Detect page."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from detector.reporting import formatting
from detector.reporting.tables import encode_table
from detector.scoring.verdicts import VERDICTS
from detector.ui import address, controls, downloads, jobs, models, tables, text
from detector.ui.panels import explanation, review
from detector.ui.state import CaseContext

_SORT_ORDERS = {
    "Likeliest AI": ("p_ai", False),
    "Least likely AI": ("p_ai", True),
    "By author": ("author", True),
    "By time": ("time", True),
}
_INPUT_ORDER = "Input order"
_DATE_ORDERS = {"Automatic": None, "Day first": True, "Month first": False}
_MAX_SHOWN_NOTES = 2
_TABLE_HEIGHT = 440


def render_summary(context: CaseContext) -> None:
    """Show the reading notes and the verdict counts of `context`."""
    posts, notes = context.posts, context.batch.notes
    for note in notes[:_MAX_SHOWN_NOTES]:
        text.render_warning(note)
    if other_notes := notes[_MAX_SHOWN_NOTES:]:
        label = f"{formatting.format_count(len(other_notes), 'more note')} on reading"
        st.expander(label, type="compact").text("\n".join(other_notes))
    if len(context.batch) == 1:
        return
    if disguised_count := int((posts["disguise"] != "").sum()):
        st.warning(f"Disguised posts: {disguised_count:,}. Search for “disguised” to list them.")
    text.render_verdict_counts(posts["verdict"])


def render_ai_share(context: CaseContext) -> None:
    """Show the estimated share of the distinct posts of `context` that are model-written."""

    def describe_share() -> str:
        scored_count = context.posts["clean"][context.posts["p_ai"].notna()].nunique()
        return formatting.format_prevalence(context.findings.ai_share, scored_count)

    if len(batch := context.batch) > 1:
        # The strictness does not change it.
        key = ("share", batch.calibration.to_json(), batch.columns, batch.day_first, context.filter)
        text.render_line(context.get_or_compute(key, describe_share, filtered=False))


def render_results(context: CaseContext) -> None:
    """Show the table of the posts of `context`, and the selected post beside it."""
    if len(context.batch) == 1:
        render_post_detail(context, context.posts.iloc[0], "detect")
        _render_actions(context, context.posts)
        return
    left, right = st.columns([11, 9], gap="medium")
    with left, st.container(gap="xsmall"):
        posts = _filter_posts(context.posts)
        show = ("author", "time", "repost_of", "family", "label", "disguise", "note")
        post = tables.select_post(posts, "detect", show, height=_TABLE_HEIGHT, compact=True)
        _render_actions(context, posts)
    if post is not None:
        with right:
            render_post_detail(context, post, "detect")


def render_post_detail(context: CaseContext, post: pd.Series, key: str) -> None:
    """Show the verdict, explanation and review form of `post` in `context`; `key` names widgets."""
    explanation_slot = st.container()
    review.render_correction_form(context, post, key)
    if post["verdict"] != "unscored":
        render_explain_button(post, key)
    with explanation_slot:  # last, because explaining can take seconds
        detector = models.find_detector_for_batch(context.batch)
        stored = context.annotations.attributions.get(int(str(post.name)))
        explanation.render_explained_post(post, detector, stored)


def render_explain_button(post: pd.Series, key: str) -> None:
    """Show a link, in a container named after `key`, that opens `post` on Explain."""
    with st.container(key=f"{key}-explain", width="content"):
        icon = ":material/highlight:"
        address.render_link("explain", "Explain this post", icon, post=str(post.name))


def _filter_posts(posts: pd.DataFrame) -> pd.DataFrame:
    """Show the search, verdict and order controls, and return `posts` under them."""
    bind = partial(controls.bind_to_address, label_visibility="collapsed")
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        search = bind(st.text_input, "search", "Search", "", placeholder="Search", type="search")
        verdicts = bind(
            st.multiselect,
            "verdict",
            "Verdicts",
            [],
            options=VERDICTS,
            format_func=formatting.format_verdict_name,
            placeholder="All verdicts",
        )
        orders = [_INPUT_ORDER, *_SORT_ORDERS]
        order = bind(st.selectbox, "order", "Order", _INPUT_ORDER, options=orders, width=150)
    if verdicts:
        posts = posts[posts["verdict"].isin(verdicts)]
    if query := search.strip():
        posts = posts[_match_posts(posts, query)]
    if order in _SORT_ORDERS:
        column, ascending = _SORT_ORDERS[order]
        posts = posts.sort_values(column, ascending=ascending, kind="stable")
    return posts


def _match_posts(posts: pd.DataFrame, query: str) -> pd.Series:
    """Return whether each of `posts` has `query` in its text, author or note, or as its id."""
    matches = (posts["id"] == query) | (posts["author"] == query.removeprefix("@").lower())
    # `clean` has entities decoded and disguises undone.
    for column in ("text", "clean", "author", "note"):
        matches |= posts[column].str.contains(query, case=False, regex=False)
    return matches | (posts["disguise"] != "") if query.lower() == "disguised" else matches


def _render_actions(context: CaseContext, posts: pd.DataFrame) -> None:
    """Offer the results of `posts`, the rows that the table lists, and the column roles."""

    def encode_results(suffix: str) -> bytes:
        return encode_table(context.batch.results.loc[posts.index], suffix)

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        for name, suffix in (("CSV", ".csv"), ("Excel", ".xlsx")):
            downloads.render_download(
                f"Download {name}",
                partial(encode_results, suffix),
                context.get_filename(suffix, "verdicts"),
                disabled=posts.empty,
            )
        _render_column_roles(context)
        if len(posts) < len(context.batch):
            text.render_caption(f"{len(posts):,} of {len(context.batch):,} posts")


def _render_column_roles(context: CaseContext) -> None:
    batch, names = context.batch, list(context.batch.dataset.table.columns)
    if len(names) == 1:
        return
    with st.popover("Columns"), st.form(f"columns-{context.revision}", border=False):
        text_column = st.selectbox("Text", names, names.index(batch.columns.text))
        roles = {
            role: st.selectbox(
                role.capitalize(),
                options := [None, *names],
                options.index(getattr(batch.columns, role)),
                format_func=lambda name: name or "(none)",
            )
            for role in ("author", "time", "label", "id")
        }
        order_index = list(_DATE_ORDERS.values()).index(batch.day_first)
        day_first = _DATE_ORDERS[st.selectbox("Dates", list(_DATE_ORDERS), order_index)]
        if not st.form_submit_button("Apply", type="primary"):
            return
    columns = replace(batch.columns, text=text_column, **roles)
    if text_column == batch.columns.text:
        context.case.update_settings(columns=columns, day_first=day_first)
    else:
        changed = replace(batch, columns=columns, day_first=day_first)
        name = f"{context.name} ({text_column})"
        jobs.start_copy_job(name, changed, models.get_selected_detector(), context.case.id)
    st.rerun()
