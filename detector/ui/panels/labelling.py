"""Label many posts at once: an account, a slice or the posts that a table lists."""

import pandas as pd
import streamlit as st

from detector.reporting import formatting
from detector.ui import controls, tables, text
from detector.ui.state import CaseContext

_ACCOUNT, _COLUMN, _PHRASE, _ALL = "Account", "Column value", "Phrase", "All posts"
_MAX_LISTED_VALUES = 2000


def render_label_buttons(context: CaseContext, rows: pd.Index, key: str) -> None:
    """Offer to label the posts of `context` at the index labels `rows`. `key` names the buttons."""
    # The keys include the rows, so a click on an outdated page labels nothing.
    key = controls.build_key(f"label-{key}", int(pd.util.hash_pandas_object(rows).sum()))
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, name in (("human", "human"), ("ai", "AI")):
            title = f"Label {formatting.format_count(len(rows), 'post')} {name}"
            if st.button(title, key=f"{key}-{label}", disabled=rows.empty):
                previous = context.reviews["label"].reindex(rows)
                context.case.set_labels(rows, label)
                st.session_state[_get_undo_key()] = previous, label
                st.rerun()


def render_undo(context: CaseContext) -> None:
    """Report the session's last bulk label in `context`, and offer to restore what it replaced."""
    if (change := st.session_state.get(_get_undo_key())) is None:
        return
    previous, label = change
    with st.container(horizontal=True, vertical_alignment="center"):
        posts = formatting.format_count(len(previous), "post")
        st.caption(f"Labelled {posts} {formatting.format_class_name(label)}.", width="content")
        if st.button("Undo", key="undo-labels", type="tertiary", icon=":material/undo:"):
            # A label that was changed again since is newer work, and stays.
            previous = previous[context.reviews["label"].reindex(previous.index) == label]
            for old_label, rows in previous.index.groupby(previous.fillna("")).items():
                context.case.set_labels(rows, old_label or None)
            del st.session_state[_get_undo_key()]
            st.rerun()


def render_bulk_labelling(context: CaseContext) -> None:
    """Let the analyst select posts of `context` by account, column or phrase, and label them."""
    posts = context.posts
    scopes = [_ACCOUNT] * bool((posts["author"] != "").any()) + [_PHRASE, _COLUMN, _ALL]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        scope = controls.bind_to_address(
            st.segmented_control, "label-by", "Select by", scopes[0], options=scopes, required=True
        )
        selectors = {_ACCOUNT: _select_accounts, _COLUMN: _select_value, _PHRASE: _select_phrase}
        selected = posts[selectors[scope](context)] if scope in selectors else posts
    if selected.empty:
        st.caption("No posts are selected.")
        return
    render_label_buttons(context, selected.index, "selection")
    columns: tables.Columns = {
        "label": tables.Column("Label", formatting.format_class_name),
        "verdict": tables.make_verdict_column("Verdict"),
        "text": tables.make_post_column(),
    }
    if _ACCOUNT in scopes:
        columns = {**columns, "author": tables.make_account_column("Author")}
    tables.render_table(selected, columns, height=340)


def _select_accounts(context: CaseContext) -> pd.Series:
    posts = context.posts
    handles = _choose_values(posts["author"], "label-account", "Accounts")
    if (repost_count := (posts["author"].isin(handles) & posts["is_repost"]).sum()) > 0:
        reposts = formatting.format_count(int(repost_count), "repost")
        text.render_caption(f"Left out, as another's writing: {reposts}.")
    return posts["author"].isin(handles) & ~posts["is_repost"]


def _select_value(context: CaseContext) -> pd.Series:
    table = context.batch.dataset.table.loc[context.posts.index]
    names = [name for name in table.columns if name != context.batch.columns.text]
    name = controls.bind_to_address(
        st.selectbox, "label-column", "Column", next(iter(names), None), options=names
    )
    cells = table[name] if name else pd.Series("", table.index)
    return cells.isin(_choose_values(cells, "label-value", "Values"))


def _select_phrase(context: CaseContext) -> pd.Series:
    phrase = controls.bind_to_address(st.text_input, "label-phrase", "Posts that contain", "")
    return context.posts["text"].str.contains(phrase, case=False, regex=False) & bool(phrase)


def _choose_values(cells: pd.Series, parameter: str, label: str) -> list[str]:
    counts = cells[cells != ""].value_counts()
    values: list[str] = controls.bind_to_address(
        st.multiselect,
        parameter,
        label,
        [],
        options=counts.index[:_MAX_LISTED_VALUES].tolist(),
        accept_new_options=len(counts) > _MAX_LISTED_VALUES,
        format_func=formatting.replace_bidi_controls,
    )
    return values


def _get_undo_key() -> str:
    return controls.build_key("bulk-label", None)
