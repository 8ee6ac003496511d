"""Saved cases: list, reopen, rename, export, import and delete."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

from detector.cases.filters import CaseFilter
from detector.cases.store import CASE_SUFFIX, Case
from detector.common.exceptions import CaseError
from detector.reporting import formatting
from detector.ui import address, downloads, jobs, notes, state, tables, text
from detector.ui.panels import progress

if TYPE_CHECKING:
    from detector.analysis.campaigns.findings import Findings

_RECENT_CASE_COUNT = 5


def render_recent_cases() -> None:
    """Show links to the cases that were changed last."""
    unfinished = progress.list_unfinished_cases()
    table, _ = _read_summaries(state.get_case_store().list_cases()[:_RECENT_CASE_COUNT])
    if table.empty and not unfinished:
        return
    st.subheader("Recent cases")
    with st.container(key="recent-cases", gap=None):
        progress.render_case_links(unfinished)
        for case_id, row in table.iterrows():
            label = f"{row['name']} · {formatting.format_count(row['post_count'], 'post')}"
            icon = ":material/folder_open:"
            address.render_link(
                "detect", formatting.escape_markdown(label), icon, case=str(case_id)
            )


def render_case_list() -> None:
    """Show the user's cases, newest first, and the actions on the selected one."""
    store = state.get_case_store()
    text.render_caption(f"Cases are saved as you work, one SQLite file each, in {store.directory}")
    table, errors = _read_summaries(store.list_cases())
    for error in errors:
        text.render_warning(error)
    if unfinished := progress.list_unfinished_cases():
        with st.container(key="recent-cases", gap=None):
            progress.render_case_links(unfinished)
    if table.empty:
        if not unfinished:
            st.info("No cases yet. Pasting or uploading posts on Detect starts one.")
        return
    with st.spinner("Summarising the cases…"):
        overviews = [_describe_case(store.get_case(case_id)) for case_id in table.index]
    table = table.join(pd.DataFrame(overviews, index=table.index))
    table = table.assign(created=pd.to_datetime(table["created"]))
    columns: tables.Columns = {
        "name": "Case",
        "post_count": "Posts",
        "dates": "Dates (UTC)",
        "finding": "Finding",
        "model": "Model",
        "created": tables.make_time_column("Created (UTC)"),
    }
    table = table.sort_values("created", ascending=False)
    if (row := tables.select_row(table, "listed-case", columns, 420)) is not None:
        _render_actions(store.get_case(str(row.name)), row["name"])


def render_case_import() -> None:
    """Show an upload box for an exported case, and open the case once it is imported."""
    import_count = st.session_state.setdefault("import_count", 0)
    if file := st.file_uploader("Import an exported case", key=f"import-{import_count}", width=420):
        case = state.get_case_store().import_case(file.name, file.getvalue())
        st.session_state["import_count"] += 1
        address.switch_page("detect", case=case.id)


def _read_summaries(cases: list[Case]) -> tuple[pd.DataFrame, list[CaseError]]:
    """Return the summaries of the readable `cases`, by case id, and the others' errors."""
    rows, errors = {}, []
    for case in cases:
        try:
            rows[case.id] = asdict(case.read_summary())
        except CaseError as error:
            errors.append(error)
    return pd.DataFrame.from_dict(rows, "index"), errors


def _describe_case(case: Case) -> dict[str, str]:
    """Return the `dates` and the `finding` of `case` as text."""

    def get_findings() -> Findings:
        return state.load_case(case, CaseFilter()).analyse_campaigns(CaseFilter())

    try:
        overview = case.get_overview(get_findings if case.id == address.get_value("case") else None)
    except CaseError as error:
        return {"dates": "", "finding": str(error)}
    dates = dict.fromkeys(time[:10] for time in (overview.first_time, overview.last_time) if time)
    counts = {
        "AI post": overview.ai_post_count,
        "AI account": overview.ai_account_count,
        "ring": overview.ring_count,
    }
    finding = ", ".join(formatting.format_count(n, noun) for noun, n in counts.items() if n)
    return {"dates": " to ".join(dates), "finding": finding or "No post called AI"}


def _render_actions(case: Case, name: str) -> None:
    """Every key holds the id of `case`, so that no click can reach another case."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=420):
            notes.render_text_field(case, "case", "name", name, "Name")
        if st.button("Open", type="primary", key=f"open-{case.id}"):
            address.switch_page("detect", case=case.id)
        filename = state.build_filename(name, CASE_SUFFIX)
        downloads.render_download("Export", case.export_bytes, filename, key=case.id)
        with st.popover("Delete", key=f"delete-{case.id}"):
            text.render_line(
                f"Delete “{name}” with its corrections and notes? This cannot be undone."
            )
            if st.button("Delete permanently", key=f"confirm-delete-{case.id}"):
                jobs.discard_job(case)
                state.delete_case(case)
                st.rerun()
