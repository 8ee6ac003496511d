"""The controls of the case-wide filter, and the banner that says when it applies."""

from datetime import date
from typing import Any

import streamlit as st

from detector.cases.filters import extract_cashtags
from detector.reporting import formatting
from detector.ui import address, controls, text
from detector.ui.state import CaseContext

_MAX_SUGGESTIONS = 500
_PARAMETERS = ("from", "to", "cashtag", "author")


def list_suggestions(context: CaseContext) -> tuple[list[str], list[str]]:
    """Return the most frequent cashtags and authors in the whole case of `context`."""

    def count_values() -> tuple[list[str], list[str]]:
        posts = context.batch.posts
        authors = posts["author"][posts["author"] != ""]
        return (
            extract_cashtags(posts).value_counts().index[:_MAX_SUGGESTIONS].tolist(),
            authors.value_counts().index[:_MAX_SUGGESTIONS].tolist(),
        )

    return context.get_or_compute(
        ("suggestions", context.batch.columns), count_values, filtered=False
    )


def clear_filter() -> None:
    """Remove the filter from the address. The caller then reruns the page."""
    address.update(**dict.fromkeys(_PARAMETERS))


def render_filter_controls(context: CaseContext) -> None:
    """Show a control for each criterion that the posts of `context` have values for."""
    posts = context.batch.posts
    cashtags, authors = list_suggestions(context)
    has_times = posts["time"].notna().any()
    if len(posts) == 1 or not (has_times or cashtags or authors):
        return
    with st.popover("Filter the case", icon=":material/filter_list:", width="stretch"):
        if has_times:
            with st.container(horizontal=True):
                _render_date("from", "From (UTC)", context.filter.start)
                _render_date("to", "To (UTC)", context.filter.end)
        for name, label, options in (
            ("cashtag", "Cashtags", cashtags),
            ("author", "Accounts", authors),
        ):
            if options:
                controls.bind_to_address(
                    st.multiselect, name, label, [], options=options, accept_new_options=True
                )


def render_filter_banner(context: CaseContext) -> None:
    """Say which posts of `context` the page shows, if it is not all of them."""
    if not context.filter:
        return
    total = formatting.format_count(len(context.batch), "post")
    with st.container(horizontal=True, vertical_alignment="center", key="filter-banner"):
        text.render_line(
            f"Filtered to {len(context.posts):,} of {total}: {context.filter.describe()}"
        )
        if st.button("Clear filter", type="tertiary", icon=":material/close:"):
            clear_filter()
            st.rerun()


def _render_date(parameter: str, label: str, stored: date | None) -> None:
    def save_date(value: Any) -> None:
        address.update(**{parameter: value.isoformat() if value else None})

    limits = {"min_value": date.min, "max_value": date.max}
    controls.bind_value(
        st.date_input, parameter, stored, save_date, label, format="YYYY-MM-DD", width=150, **limits
    )
