"""The app's pages, and the sidebar's links to them."""

from dataclasses import dataclass

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from detector.common.paths import ROOT_DIRECTORY
from detector.ui import address


@dataclass(frozen=True)
class PageEntry:
    """A file in pages/, by its stem `name`. Without a `group` it has no link in the sidebar."""

    name: str
    group: str | None
    icon: str
    uses_filter: bool = True


PAGES = (
    PageEntry("detect", "Investigate", "fact_check"),
    PageEntry("explain", "Investigate", "highlight"),
    PageEntry("campaigns", "Investigate", "hub"),
    PageEntry("account", None, "person"),
    PageEntry("linguistics", "Investigate", "abc"),
    PageEntry("notes", "Investigate", "sticky_note_2"),
    PageEntry("report", "Investigate", "description"),
    PageEntry("errors", "Evaluate", "rule"),
    PageEntry("compare", "Evaluate", "compare_arrows"),
    PageEntry("cases", "Settings", "folder_open", uses_filter=False),
    PageEntry("model", "Settings", "tune", uses_filter=False),
)


def select_page() -> tuple[StreamlitPage, PageEntry]:
    """Register the pages, and return the one that the address names."""
    entries = {
        entry.name.capitalize(): entry
        for entry in PAGES
        if (ROOT_DIRECTORY / "pages" / f"{entry.name}.py").exists()
    }
    # A Page gets no icon, which Streamlit would fetch from Google's servers as the favicon.
    pages = [st.Page(f"pages/{entry.name}.py", title=title) for title, entry in entries.items()]
    # Streamlit's own menu drops the query parameters.
    page = st.navigation(pages, position="hidden")
    return page, entries[page.title]


def render_links() -> None:
    """Show the links to the pages by group. Each carries the current query parameters."""
    with st.container(key="navigation", gap=None):
        for group in dict.fromkeys(entry.group for entry in PAGES if entry.group):
            st.html(f'<div class="ft-group">{group}</div>')
            for entry in PAGES:
                if entry.group == group:
                    icon = f":material/{entry.icon}:"
                    address.render_link(entry.name, entry.name.capitalize(), icon)
