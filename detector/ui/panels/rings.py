"""The rings of the Campaigns page: each one's members, graph and evidence."""

import zlib

import pandas as pd
import streamlit as st

from detector.analysis.campaigns.rings import Edge, Ring
from detector.reporting import campaign_formatting, formatting
from detector.reporting.ring_graph import MAX_NODE_COUNT
from detector.ui import address, campaign_charts, charts, controls, notes, tables, text
from detector.ui.panels.campaigns import NO_AUTHORS_MESSAGE, render_method
from detector.ui.panels.post_browser import render_post_browser
from detector.ui.state import CaseContext

_ALL_EVIDENCE = "all"
_MAX_EVIDENCE_OPTIONS = 500


def render_rings(context: CaseContext) -> None:
    """Show the rings of `context`, and the selected one in full."""
    findings = context.findings
    if findings.accounts.empty:
        st.info(NO_AUTHORS_MESSAGE)
        return
    if not findings.rings:
        st.info("No ring was found: no accounts acted together more often than chance explains.")
        render_method(campaign_formatting.RING_METHOD)
        return
    ring = _select_ring(context)
    evidence_id = address.get_value("evidence")
    edges = {f"edge:{campaign_charts.get_edge_id(edge)}": edge for edge in ring.edges}
    left, right = st.columns([1, 1], gap="medium")
    with left, st.container(gap="xsmall"):
        _render_summary(context, ring)
        post_indices = _select_evidence(context, ring, edges)
    with right, st.container(gap=None):
        _render_graph(ring, edges.get(evidence_id or ""))
    render_post_browser(context, post_indices, "ring-posts")


def _select_ring(context: CaseContext) -> Ring:
    """Show the table of rings. The address names one by the handle of any of its members."""
    rings, requested = context.findings.rings, address.get_value("ring")
    table = pd.DataFrame([vars(ring) for ring in rings]).assign(
        member=[requested if requested in ring.accounts else ring.first_poster for ring in rings],
        account_count=[len(ring.accounts) for ring in rings],
    )
    columns: tables.Columns = {
        "number": "Ring",
        "verdict": tables.make_verdict_column("Verdict"),
        "account_count": "Accounts",
        "evidence": tables.Column("Evidence", campaign_formatting.format_evidence),
        "first_poster": tables.make_account_column("First poster"),
        "cashtags": "Cashtags",
        "start": tables.make_time_column("From (UTC)"),
        "end": tables.make_time_column("To (UTC)"),
    }
    row = tables.select_row(table, "ring", columns, 190, "member")
    return rings[0 if row is None else row["number"] - 1]


def _render_summary(context: CaseContext, ring: Ring) -> None:
    verdict = formatting.escape_html(campaign_formatting.format_ring_verdict(ring))
    members = ", ".join(map(text.format_account_link, ring.accounts))
    st.html(
        f'<div class="ft-verdict">Ring {ring.number} · {verdict}</div>'
        f"<div>{campaign_formatting.describe_ring(ring)} The verdict pools "
        f"{formatting.format_count(ring.distinct_count, 'distinct post')}.</div>"
        f'<div class="ft-small ft-members">{members}</div>'
    )
    notes.render_note(context, "ring", ring, label="Note on this ring")
    with st.container(horizontal=True, vertical_alignment="center", key="ring-actions"):
        notes.render_pin(context, "ring", ring)
        render_method(campaign_formatting.RING_METHOD)


def _render_graph(ring: Ring, selected_edge: Edge | None) -> None:
    # A new key discards a handled click, which Back could otherwise replay.
    click_count = st.session_state.setdefault("ring_click_count", 0)
    key = controls.build_key("ring-graph", (ring.accounts, click_count))
    figure = campaign_charts.plot_ring(ring, selected_edge)
    if clicked := charts.render_chart(figure, key, clickable=True):
        st.session_state["ring_click_count"] += 1
        kind, _, author = clicked[0].partition(":")
        if kind == "account":
            address.switch_page("account", account=author)
        address.update(evidence=clicked[0])
        st.rerun()
    limit = f" The {MAX_NODE_COUNT} best-connected accounts are drawn."
    text.render_caption(
        "The first poster is at the top. Click an account to open it, or the dot on a line for "
        f"the posts behind that line.{limit if len(ring.accounts) > MAX_NODE_COUNT else ''}"
    )


def _select_evidence(context: CaseContext, ring: Ring, edges: dict[str, Edge]) -> tuple[int, ...]:
    """Offer the events and `edges` of `ring`, and return the posts behind the chosen one."""
    post_count = formatting.format_count(len(ring.post_indices), "post")
    times = context.all_posts["time"]
    options = {_ALL_EVIDENCE: (f"All evidence · {post_count}", ring.post_indices)}
    for event in ring.events[:_MAX_EVIDENCE_OPTIONS]:
        first_post = event.post_indices[0]
        parts = (
            campaign_formatting.format_evidence(event.kind),
            formatting.format_time(times[first_post]),
            formatting.format_count(len(event.accounts), "account"),
            campaign_formatting.describe_event(event)[:100],
        )
        event_id = f"{event.kind}:{first_post}:{zlib.crc32(ascii(event.label).encode()):x}"
        options[event_id] = " · ".join(filter(None, parts)), event.post_indices
    for index, (edge_id, edge) in enumerate(edges.items()):
        if index < _MAX_EVIDENCE_OPTIONS or edge_id == address.get_value("evidence"):
            event_count = formatting.format_count(edge.event_count, "event")
            label = f"Pair · {edge.source} and {edge.target} · {event_count}"
            options[edge_id] = label, edge.post_indices
    choice = controls.bind_to_address(
        st.selectbox,
        "evidence",
        "Evidence",
        _ALL_EVIDENCE,
        options=list(options),
        label_visibility="collapsed",
        format_func=lambda option: formatting.replace_bidi_controls(options[option][0]),
    )
    return options[choice][1]
