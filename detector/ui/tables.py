"""Tables whose cells wrap, and whose selection is a row's identity and never its position."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape
from typing import Any

import pandas as pd
import streamlit as st

from detector.reporting import formatting
from detector.reporting.formatting import escape_html
from detector.reporting.palette import get_class_colour
from detector.ui import address, components, controls, state, text

PAGE_ROW_COUNT = 100
CORRECTED_POST_KEY = "corrected_post"
"""The session key of the index label of the post whose label was corrected last."""
_MAX_LINKED_ACCOUNTS = 12
_MAX_POST_LENGTH = 600


@dataclass(frozen=True)
class Column:
    """A column's `title`, the function that makes a cell's HTML, and the cell's CSS class."""

    title: str
    format_cell: Callable[..., str]
    css_class: str = ""
    other_fields: tuple[str, ...] = ()
    """Further columns of the row, whose values `format_cell` receives after the cell's own."""


type Columns = Mapping[str, Column | str]


def make_text_column(title: str) -> Column:
    """Return a column, headed `title`, that shows any value as text."""
    return Column(title, _format_value)


def make_post_column(title: str = "Post") -> Column:
    """Return a wide column, headed `title`, of posts."""
    return Column(title, _format_post, "ft-wide")


def make_verdict_column(title: str) -> Column:
    """Return a column, headed `title`, of verdict badges."""
    return Column(title, text.format_badge, "ft-nowrap")


def make_share_column(title: str, class_name: str = "ai") -> Column:
    """Return a column, headed `title`, of shares, with bars in the colour of `class_name`."""

    def format_share(share: float) -> str:
        style = f"width:{share:.1%};background:{get_class_colour(class_name)}"
        bar = f'<div class="ft-bar"><i style="{style}"></i></div>'
        return f'<div class="ft-meter">{formatting.format_percent(share)}{bar}</div>'

    return Column(title, format_share)


def make_probability_column(title: str) -> Column:
    """Return a column, headed `title`, of probabilities."""
    return Column(title, formatting.format_probability, "ft-number")


def make_percent_column(title: str) -> Column:
    """Return a column, headed `title`, of shares as percentages."""
    return Column(title, lambda share: formatting.format_percent(share, 1), "ft-number")


def make_time_column(title: str) -> Column:
    """Return a column, headed `title`, of UTC times."""
    return Column(
        title,
        lambda time: f"<span>{time:%Y-%m-%d}</span> <span>{time:%H:%M}</span>",
        "ft-time",
    )


def make_account_column(title: str = "Account") -> Column:
    """Return a column, headed `title`, of a handle or a tuple of handles, linked to Account."""

    def format_accounts(handles: str | Sequence[str]) -> str:
        handles = [handles] if isinstance(handles, str) else handles
        links = ", ".join(map(text.format_account_link, handles[:_MAX_LINKED_ACCOUNTS]))
        hidden_count = len(handles) - _MAX_LINKED_ACCOUNTS
        return links + f" and {hidden_count:,} more" * (hidden_count > 0)

    return Column(title, format_accounts)


def render_table(
    table: pd.DataFrame,
    columns: Columns | None = None,
    height: int | None = None,
    key: str | None = None,
) -> None:
    """Show `columns` of `table`, by default all, in `height` pixels, or more in a tall window.

    `key` is needed only where a page has two tables with the same columns.
    """
    columns = columns or {name: str(name) for name in table.columns}
    key = key or controls.build_key("table", list(columns))
    _mount_table(table, key, columns, height)


def select_row(
    table: pd.DataFrame, key: str, columns: Columns, height: int = 320, id_column: str | None = None
) -> pd.Series | None:
    """Show `columns` of `table` in `height` pixels, and return the selected row, if any.

    The address parameter `key` holds the row's value in `id_column`, by default its index label.
    Until a row is clicked, the one that was first when the table appeared stays selected.
    """
    return _select_row(table, key, key, columns, height, id_column)


def select_post(
    posts: pd.DataFrame,
    key: str,
    show: Sequence[str] = ("author", "time"),
    extra: Columns | None = None,
    height: int = 320,
    compact: bool = False,
) -> pd.Series | None:
    """Show `posts` as the table `key` in `height` pixels, and return the selected one, if any.

    Columns in `show` appear where some post has a value in them, and `extra` ones always. The
    address parameter `post` holds the selection. A `compact` table has two columns, with the
    values of `show` on a line under each post.
    """
    posts = _retain_corrected_post(posts, key)
    if posts.empty:
        st.caption("No posts.")
        return None
    optional = {
        "label": Column("Label", formatting.format_class_name),
        "author": make_account_column("Author"),
        "time": make_time_column("Time (UTC)"),
        "family": Column("Family", lambda name: escape_html(formatting.format_class_name(name))),
        "repost_of": make_account_column("Repost of"),
        "disguise": make_text_column("Disguise"),
        "note": make_text_column("Note"),
        "id": make_text_column("Id"),
    }
    shown = {name: optional[name] for name in show if _has_values(posts[name])}
    thresholds = ("human_threshold", "ai_threshold")
    if compact:
        columns: Columns = {
            "p_ai": Column("Verdict", _format_verdict_score, "ft-nowrap", ("verdict", *thresholds)),
            "text": Column("Post", partial(_format_post_details, shown), "ft-wide", tuple(shown)),
        }
    else:
        columns = {
            "verdict": make_verdict_column("Verdict"),
            "p_ai": Column("P(AI)", _format_score, other_fields=thresholds),
            **(extra or {}),
            "text": make_post_column(),
            **shown,
        }
    return _select_row(posts, key, "post", columns, height)


def _retain_corrected_post(posts: pd.DataFrame, key: str) -> pd.DataFrame:
    """Return `posts` with the selected post put back, if its correction alone removed it."""
    state_key = controls.build_key(f"{key}-listed", None)
    previous: pd.Index | None = st.session_state.get(state_key)
    row = st.session_state.get(CORRECTED_POST_KEY)
    if (
        previous is not None
        and str(row) == address.get_value("post")
        and previous.symmetric_difference(posts.index).tolist() == [row]
        and row not in posts.index
        and (context := state.get_current_case())
    ):
        posts = pd.concat([posts, context.all_posts.loc[[row]]]).loc[previous]
    st.session_state[state_key] = posts.index
    return posts


def _select_row(
    table: pd.DataFrame,
    key: str,
    parameter: str,
    columns: Columns,
    height: int,
    id_column: str | None = None,
) -> pd.Series | None:
    if table.empty:
        return None
    ids = pd.Index(table[id_column] if id_column else table.index).astype("str")
    default_key = controls.build_key(f"{key}-default", None)
    requested = address.get_value(parameter)
    if requested is None or requested not in ids:
        default = st.session_state.get(default_key, "")
        st.session_state[default_key] = requested = default if default in ids else ids[0]
    clicked_id = _mount_table(table.set_axis(ids), key, columns, height, requested)
    if clicked_id is not None and clicked_id != address.get_value(parameter):
        address.update(**{parameter: clicked_id})
        st.rerun()
    return table.iloc[int((ids == requested).argmax())]


def _mount_table(
    table: pd.DataFrame,
    key: str,
    columns: Columns,
    height: int | None,
    selected_id: str | None = None,
) -> str | None:
    """Show one page of `table`, whose index holds the row ids, and return a clicked row's id."""
    sort_key = controls.build_key(f"{key}-sort", None)
    sort_column, ascending = sort = st.session_state.get(sort_key, (None, True))
    if sort_column in columns:
        table = table.sort_values(sort_column, ascending=ascending, kind="stable")
    with st.container(gap="xsmall"):
        slot, page = st.container(), 1
        if (page_count := math.ceil(len(table) / PAGE_ROW_COUNT)) > 1:
            first_page = int((table.index == selected_id).argmax()) // PAGE_ROW_COUNT + 1
            page_key = controls.build_key(f"{key}-page", (len(table), sort, first_page))
            page = st.pagination(page_count, default=first_page, key=page_key)
    rows = table.iloc[(page - 1) * PAGE_ROW_COUNT : page * PAGE_ROW_COUNT]
    data = {"html": _build_html(rows, columns, sort, selected_id), "height": height}
    with slot:
        table_key = controls.build_key(f"table-{key}", None)
        action = components.mount_component("table", table_key, data, "action") or {}
    if "account" in action:
        address.switch_page("account", account=action["account"])
    if "sort" in action and (name := {str(name): name for name in columns}.get(action["sort"])):
        is_numeric = pd.api.types.is_numeric_dtype(table[name])
        st.session_state[sort_key] = name, not ascending if name == sort_column else not is_numeric
        st.rerun()
    return action.get("select")


def _build_html(
    rows: pd.DataFrame, columns: Columns, sort: tuple[str | None, bool], selected_id: str | None
) -> str:
    specifications = {
        name: make_text_column(column) if isinstance(column, str) else column
        for name, column in columns.items()
    }
    direction = "ascending" if sort[1] else "descending"
    headers = "".join(
        f'<th class="{column.css_class}" aria-sort="{direction if name == sort[0] else "none"}">'
        f'<button data-sort="{escape(str(name))}">{escape_html(column.title)}</button></th>'
        for name, column in specifications.items()
    )
    lines = []
    for row_id, row in zip(rows.index, rows.to_dict("records"), strict=True):
        cells = "".join(
            f'<td class="{column.css_class}">{_format_cell(column, name, row)}</td>'
            for name, column in specifications.items()
        )
        is_selected = str(row_id == selected_id).lower()
        attributes = f' data-id="{escape(str(row_id))}" aria-selected="{is_selected}"'
        lines.append(f"<tr{attributes if selected_id is not None else ''}>{cells}</tr>")
    return f"<table><thead><tr>{headers}</tr></thead><tbody>{''.join(lines)}</tbody></table>"


def _format_cell(column: Column, name: str, row: Mapping[Any, Any]) -> str:
    values = [row[name], *map(row.get, column.other_fields)]
    return "" if all(map(_is_blank, values)) else column.format_cell(*values)


def _has_values(column: pd.Series) -> bool:
    return bool((column.notna() & (column != "")).any())


def _is_blank(value: Any) -> bool:
    return pd.api.types.is_scalar(value) and (pd.isna(value) or value == "")


def _format_value(value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, int | float):
        return f"{value:,.0f}" if float(value).is_integer() else f"{value:,.3f}"
    if isinstance(value, tuple | list):
        return ", ".join(map(_format_value, value))
    return f"<bdi>{escape_html(value)}</bdi>"


def _format_post(post: str) -> str:
    if len(post) > _MAX_POST_LENGTH:
        post = post[:_MAX_POST_LENGTH].rpartition(" ")[0] or post[:_MAX_POST_LENGTH]
        post += " …"
    return f'<div class="ft-cell-text">{text.format_post_text(post)}</div>'


def _format_post_details(columns: Mapping[str, Column], post: str, *values: Any) -> str:
    details = [
        ("" if name in ("author", "time") else f"{column.title}: ") + column.format_cell(value)
        for (name, column), value in zip(columns.items(), values, strict=True)
        if not _is_blank(value)
    ]
    return f'{_format_post(post)}<div class="ft-small">{" · ".join(details)}</div>'


def _format_score(p_ai: float, human_threshold: float | None, ai_threshold: float | None) -> str:
    if pd.isna(p_ai):
        return ""
    bar = text.format_score_bar(p_ai, human_threshold, ai_threshold)
    return f'<div class="ft-meter">{formatting.format_probability(p_ai)}{bar}</div>'


def _format_verdict_score(p_ai: float, verdict: str, *thresholds: float | None) -> str:
    return text.format_badge(verdict) + _format_score(p_ai, *thresholds)
