"""The bursts and the timeline of the Campaigns page."""

import pandas as pd
import streamlit as st

from detector.analysis.campaigns.bursts import ALL_POSTS
from detector.analysis.campaigns.findings import Findings
from detector.analysis.campaigns.timeline import find_main_range
from detector.reporting import campaign_formatting, formatting
from detector.ui import address, campaign_charts, charts, controls, tables, text
from detector.ui.campaign_charts import TimeRange
from detector.ui.panels import prices
from detector.ui.panels.campaigns import render_method
from detector.ui.panels.post_browser import render_post_browser
from detector.ui.state import CaseContext

NO_TIMES_MESSAGE = "This needs a time column. Choose one under Columns, on Detect."
_FULL_SPAN = "All"
_SPANS = {"Week": "7D", "Day": "1D", "6 hours": "6h", "Hour": "1h"}
_MAX_CASHTAG_OPTIONS = 2000


def render_bursts(context: CaseContext) -> None:
    """Show the bursts of `context`, and the selected one's chart and posts."""
    findings = context.findings
    if findings.posts["time"].isna().all():
        st.info(NO_TIMES_MESSAGE)
        return
    if not findings.bursts:
        st.info(f"No burst was found. {campaign_formatting.BURST_METHOD}")
        return
    bursts = {
        f"{burst.cashtag} {burst.kind} {burst.post_indices[0]}": burst for burst in findings.bursts
    }
    table = pd.DataFrame([vars(burst) for burst in bursts.values()], list(bursts))
    columns: tables.Columns = {
        "cashtag": "Cashtag",
        "kind": tables.Column("Burst of", campaign_formatting.format_burst_kind, "ft-nowrap"),
        "start": tables.make_time_column("From (UTC)"),
        "end": tables.make_time_column("To (UTC)"),
        "post_count": "Posts",
        "expected_count": tables.Column(
            "If spread evenly", campaign_formatting.format_expected_count, "ft-number"
        ),
        "accounts": tables.Column("Accounts", lambda accounts: f"{len(accounts):,}", "ft-number"),
    }
    if (row := tables.select_row(table, "burst", columns, 190)) is None:
        return
    burst = bursts[str(row.name)]
    duration = burst.end - burst.start
    span = next(
        (name for name in reversed(_SPANS) if pd.Timedelta(_SPANS[name]) >= 2 * duration), None
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        text.render_line(campaign_formatting.describe_burst(burst))
        changes = {"series": burst.cashtag, "span": span, "at": burst.start.isoformat()}
        address.render_link(
            "campaigns", "Open in Timeline", None, **changes, **{"tab-campaigns": "Timeline"}
        )
        render_method(campaign_formatting.BURST_METHOD)
    margin = max(
        duration, pd.Timedelta(minutes=20), pd.Timedelta(seconds=5 * findings.feed.time_resolution)
    )
    time_range = burst.start - margin, burst.end + margin
    figure = campaign_charts.plot_timeline(
        findings.build_timeline(burst.cashtag, *time_range),
        time_range,
        bursts=[burst],
        prices=context.case.read_prices(burst.cashtag),
        height=190,
    )
    charts.render_chart(figure, "burst-chart")
    render_post_browser(context, burst.post_indices, "burst-posts")


def render_timeline(context: CaseContext) -> None:
    """Show the posts of `context` over time, and list those of the selected period.

    The address holds the cashtag (`series`), the zoom (`span`) and the selected time (`at`).
    """
    findings = context.findings
    if findings.posts["time"].isna().all():
        st.info(NO_TIMES_MESSAGE)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        cashtag = _select_cashtag(findings)
        spans = [_FULL_SPAN, *_SPANS]
        span = controls.bind_to_address(
            st.segmented_control, "span", "Zoom", _FULL_SPAN, options=spans, required=True
        )
        price_series = context.case.read_prices(cashtag)
        prices.render_price_upload(context, cashtag, price_series is not None)
    overview = findings.build_timeline(cashtag)
    if overview.empty:
        st.info("No post with this cashtag has a time in the main range of the case.")
        return
    focus = _get_focus(findings, cashtag, overview)
    if span == _FULL_SPAN:
        periods, time_range = overview, get_full_range(findings, overview)
    else:
        half_span = pd.Timedelta(_SPANS[span]) / 2
        time_range = focus - half_span, focus + half_span
        periods = _build_whole_periods(findings, cashtag, time_range)
    selected = periods[(periods["start"] <= focus) & (focus < periods["end"])]
    start, end = selected.iloc[0][["start", "end"]] if len(selected) else (focus, focus)
    figure = campaign_charts.plot_timeline(
        periods,
        time_range,
        bursts=[burst for burst in findings.bursts if cashtag in (ALL_POSTS, burst.cashtag)],
        prices=price_series,
        selected_start=start,
    )
    key = controls.build_key("timeline", (cashtag, span, focus, context.version))
    if (clicked := charts.render_chart(figure, key, clickable=True)) and (
        (period := periods.loc[clicked[0]])["start"] != start
    ):
        time = _get_median_time(findings, cashtag, period)
        address.update(at=time.isoformat())
        st.rerun()
    if price_series is not None:
        prices.warn_if_outside_range(price_series, time_range)
    posts = findings.get_period_posts(cashtag, start, end)
    text.render_line(
        f"{formatting.format_count(len(posts), 'post')} from "
        f"{formatting.format_time_range(start, end)} UTC. Click a bar to list its posts; "
        "Zoom centres on it."
    )
    render_post_browser(context, posts.index, "period-posts")


def get_full_range(findings: Findings, periods: pd.DataFrame) -> TimeRange:
    """Return the main time range of `findings`, widened to hold all of the non-empty `periods`."""
    first, last = find_main_range(findings.feed)
    return min(first, periods["start"].min()), max(last, periods["end"].max())


def _select_cashtag(findings: Findings) -> str:
    """Offer all posts and each cashtag, those with a burst first, and return the choice."""
    counts = findings.cashtags.value_counts()
    bursting = dict.fromkeys(burst.cashtag for burst in findings.bursts)
    options = list(dict.fromkeys([ALL_POSTS, *bursting, *counts.index[:_MAX_CASHTAG_OPTIONS]]))

    def format_option(cashtag: str) -> str:
        post_count = formatting.format_count(counts.get(cashtag, len(findings.posts)), "post")
        name = "All posts" if cashtag == ALL_POSTS else cashtag
        return f"{name} · {post_count}{' · burst' if cashtag in bursting else ''}"

    choice: str = controls.bind_to_address(
        st.selectbox,
        "series",
        "Cashtag",
        ALL_POSTS,
        options=options,
        format_func=format_option,
        width=270,
    )
    return choice


def _get_focus(findings: Findings, cashtag: str, overview: pd.DataFrame) -> pd.Timestamp:
    """Return the time of the post on `cashtag` nearest to `at`, or in the busiest period."""
    requested = pd.to_datetime(
        address.get_value("at") or "", utc=True, errors="coerce", format="ISO8601"
    )
    if pd.isna(requested):
        return _get_median_time(
            findings, cashtag, overview.iloc[int(overview["post_count"].argmax())]
        )
    start, end = overview["start"].iloc[0], overview["end"].iloc[-1]
    times = findings.get_period_posts(cashtag, start, end)["time"]
    nearest: pd.Timestamp = times.iloc[
        int((times - min(max(requested, start), end)).abs().argmin())
    ]
    return nearest


def _get_median_time(findings: Findings, cashtag: str, period: pd.Series) -> pd.Timestamp:
    times = findings.get_period_posts(cashtag, period["start"], period["end"])["time"]
    median: pd.Timestamp = times.iloc[len(times) // 2]
    return median


def _build_whole_periods(findings: Findings, cashtag: str, time_range: TimeRange) -> pd.DataFrame:
    """Return the periods that overlap `time_range`, with no post cut off at either end."""
    periods = findings.build_timeline(cashtag, *time_range)
    start, end = periods["start"].iloc[0], periods["end"].iloc[-1]
    whole = findings.build_timeline(cashtag, start, end, periods["end"].iloc[0] - start)
    return whole[whole["start"].lt(end)]
