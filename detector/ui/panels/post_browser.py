"""A list of posts beside the selected one, as Campaigns and Account show their evidence."""

from collections.abc import Iterable

import streamlit as st

from detector.ui import tables, text
from detector.ui.panels import results, review
from detector.ui.state import CaseContext


def render_post_browser(context: CaseContext, post_indices: Iterable[int], key: str) -> None:
    """List the posts `post_indices` of `context` as the table `key`, beside the selected one."""
    posts = context.all_posts.loc[list(post_indices)]
    left, right = st.columns([3, 2], gap="medium")
    with left:
        post = tables.select_post(posts, key, ("author", "time", "note"), height=380, compact=True)
    if post is None:
        return
    with right:
        text.render_post_card(post)
        review.render_correction_form(context, post, key)
        if post["verdict"] != "unscored":
            results.render_explain_button(post, key)
