"""Adding posts to the open case, and what they changed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import streamlit as st

from detector.cases.filters import CaseFilter
from detector.common.exceptions import InputError
from detector.ingest.dataset import append_dataset
from detector.reporting import formatting
from detector.reporting.formatting import escape_html, format_count
from detector.ui import address, jobs, models, tables, text
from detector.ui.panels import intake
from detector.ui.state import CaseContext

if TYPE_CHECKING:
    from detector.analysis.campaigns.changes import Changes

_MAX_LISTED_CHANGES = 8


def render_add_posts(context: CaseContext) -> None:
    """Show an upload box whose posts are scored and appended to the case of `context`."""
    batch = context.batch
    if context.case.read_summary().previous_post_count:
        address.render_link("detect", "Show what the last posts changed", changes="1")
    if (detector := models.find_detector_for_batch(batch)) is None:
        st.info("One model must score the whole case. Rescore it first, then add the posts.")
        return
    st.caption("Posts that the case already has are skipped. Notes and corrections stay.")
    with text.display_errors():
        if (addition := intake.read_upload("Add an export", f"add-{context.case.id}")) is None:
            return
        appended = append_dataset(batch.dataset, batch.columns, addition, batch.day_first)
        if appended.new_rows.empty:
            intake.clear_uploads()
            raise InputError(f"The case already has every post of {', '.join(addition.inputs)}.")
        intake.check_post_count(len(appended.dataset.table))
        jobs.start_addition_job(context, detector, appended)
        intake.clear_uploads()
        st.rerun()


def render_changes(context: CaseContext) -> None:
    """Show what the last addition changed in `context`, while `changes` is in the address."""
    previous_count = context.case.read_summary().previous_post_count
    if not (address.get_value("changes") and previous_count):
        return

    def compare() -> Changes:
        from detector.analysis.campaigns.changes import compare_findings
        from detector.analysis.campaigns.findings import Findings

        before = Findings(context.batch, context.batch.posts.index[:previous_count])
        return compare_findings(before, context.analyse_campaigns(CaseFilter()))

    with st.container(border=True, horizontal=True, wrap=False, key="changes"):
        with st.container(), st.spinner("Comparing with the earlier posts…"):
            changes = context.get_or_compute(("changes", context.revision), compare, filtered=False)
            st.html(_format_changes(changes))
        if st.button("Dismiss", type="tertiary"):
            address.update(changes=None)
            st.rerun()


def _format_changes(changes: Changes) -> str:
    format_accounts = tables.make_account_column().format_cell
    format_name = formatting.format_verdict_name
    sections = {
        "changed verdict": [
            f"{format_accounts(change.author)} ({format_name(change.before)} → "
            f"{format_name(change.after)})"
            for change in changes.changed_verdicts
        ],
        "new ring": [
            f"ring {ring.number} ({format_accounts(ring.accounts)})" for ring in changes.new_rings
        ],
        "grown ring": [
            f"ring {growth.ring.number} gained {format_accounts(growth.added_accounts)}"
            for growth in changes.grown_rings
        ],
        "new burst": [
            escape_html(f"{burst.cashtag}, {formatting.format_time_range(burst.start, burst.end)}")
            for burst in changes.new_bursts
        ],
        "new account": [format_accounts(author) for author in changes.new_accounts],
    }
    lines = [_format_section(noun, items) for noun, items in sections.items() if items]
    heading = f"<b>Added {format_count(changes.added_post_count, 'post')}.</b>"
    return heading + ("".join(lines) or " No account, verdict, ring or burst changed.")


def _format_section(noun: str, items: Sequence[str]) -> str:
    hidden_count = len(items) - _MAX_LISTED_CHANGES
    more = f" and {hidden_count:,} more" if hidden_count > 0 else ""
    listed = "; ".join(items[:_MAX_LISTED_CHANGES])
    return f'<div class="ft-small"><b>{format_count(len(items), noun)}:</b> {listed}{more}</div>'
