"""Everything that a case shows about one account."""

from dataclasses import asdict

import pandas as pd
import streamlit as st

from detector.analysis.campaigns.profiles import AccountProfile
from detector.reporting import campaign_formatting, formatting
from detector.reporting.palette import get_class_colour
from detector.ui import address, campaign_charts, charts, notes, state, tables, text
from detector.ui.panels.post_browser import render_post_browser
from detector.ui.panels.timeline import get_full_range
from detector.ui.state import CaseContext

_CHART_HEIGHT = 170
_MAX_CASHTAGS = 8
_MAX_CELL_LENGTH = 300
_LINK_KIND_NAMES = {"url": "Link", "invite": "Invite", "address": "Contract or wallet"}


def load_profile(context: CaseContext) -> AccountProfile | None:
    """Return the profile of the account in the address, or say why `context` has none."""
    author = (address.get_value("account") or "").strip().removeprefix("@").lower()
    if author and (context.posts["author"] == author).any():
        with st.spinner("Comparing posts…"):
            return context.get_or_compute(
                ("profile", context.revision, author),
                lambda: context.analyse_campaigns(context.filter).build_account_profile(author),
            )
    if not author:
        st.info("Click an account's name on any page to open it here.")
    elif (context.all_posts["author"] == author).any():
        text.render_warning(f"The filter excludes every post by {author}. Clear it to see them.")
    else:
        text.render_warning(f"This case has no post by {author}.")
    address.render_link("campaigns", "List the accounts", None, **{"tab-campaigns": "Accounts"})
    return None


def render_title(profile: AccountProfile) -> None:
    """Show the handle of `profile` as the page's title."""
    st.title(f"Account: {formatting.escape_markdown(profile.author)}", anchor=False)


def render_summary(context: CaseContext, profile: AccountProfile) -> None:
    """Show the verdict, ring, note and activity of `profile`, an account of `context`."""
    summary = profile.summary
    facts = [campaign_formatting.describe_account(summary)]
    if summary["distinct_count"]:
        facts.append(
            f"{formatting.format_percent(summary['ai_rate'])} of its distinct posts are called AI"
            f" · typical probability of AI {formatting.format_probability(summary['typical_p_ai'])}"
        )
    if len(profile.cashtags):
        counts = profile.cashtags.head(_MAX_CASHTAGS).items()
        facts.append("Cashtags: " + ", ".join(f"{name} ({count:,})" for name, count in counts))
    left, right = st.columns([3, 2], gap="medium")
    with left:
        st.html(
            f'<div class="ft-post" style="border-color:{get_class_colour(summary["verdict"])}">'
            f'<div class="ft-verdict">{formatting.escape_html(formatting.format_verdict(summary))}'
            "</div>"
            + "".join(
                f'<div class="ft-small">{formatting.escape_html(fact)}</div>' for fact in facts
            )
            + "</div>"
        )
        if ring := profile.ring:
            role = "First poster" if ring.first_poster == profile.author else "Member"
            label = (
                f"{role} of ring {ring.number}, {len(ring.accounts):,} accounts"
                f" · {campaign_formatting.format_ring_verdict(ring)}"
            )
            changes = {"ring": profile.author, "tab-campaigns": None}
            address.render_link(
                "campaigns", formatting.escape_markdown(label), ":material/hub:", **changes
            )
    with right:
        notes.render_note(context, "account", profile.author, label="Note on this account")
        with st.container(key="account-actions"):
            notes.render_pin(context, "account", profile.author)
    if not profile.activity.empty:
        left, right = st.columns([3, 2], gap="medium")
        time_range = get_full_range(context.findings, profile.activity)
        with left:
            figure = campaign_charts.plot_timeline(
                profile.activity, time_range, height=_CHART_HEIGHT
            )
            charts.render_chart(figure, "activity")
        with right:
            figure = campaign_charts.plot_hourly_counts(profile.hourly_counts, _CHART_HEIGHT)
            charts.render_chart(figure, "hours")


def render_posts(context: CaseContext, profile: AccountProfile) -> None:
    """List the posts of `profile`, an account of `context`."""
    render_post_browser(context, profile.posts.index, "profile-posts")


def render_partners(context: CaseContext, profile: AccountProfile) -> None:
    """List the accounts of `context` that share a time, link or wording with `profile`."""
    if profile.partners.empty:
        st.info("No other account is in a ring with it, or shares an uncommon link or wording.")
        return
    verdicts = context.findings.accounts.set_index("author")["verdict"]
    columns: tables.Columns = {
        "author": tables.make_account_column(),
        "verdict": tables.make_verdict_column("Its verdict"),
        "in_ring": "In the same ring",
        "evidence": tables.Column("In common", campaign_formatting.format_evidence),
        "event_count": "Events",
    }
    tables.render_table(profile.partners.join(verdicts, on="author"), columns, 380)
    st.caption("Only a ring is a finding. Other accounts can share a link or wording by chance.")


def render_links(_: CaseContext, profile: AccountProfile) -> None:
    """List the links, invites and addresses that `profile` posted. None can be clicked."""
    if profile.links.empty:
        st.info("It posted no link, invite or contract address.")
        return
    columns: tables.Columns = {
        "link": tables.make_post_column("Link"),
        "kind": tables.Column("Kind", _LINK_KIND_NAMES.__getitem__, "ft-nowrap"),
        "post_count": "Posts",
        "other_account_count": "Other accounts",
    }
    tables.render_table(profile.links, columns, 380)


def render_export_columns(context: CaseContext, profile: AccountProfile) -> None:
    """Show the first and latest value for `profile` in each other column of the input."""
    batch = context.batch
    role_columns = [name for name in asdict(batch.columns).values() if name]
    cells = batch.dataset.table.loc[profile.posts.index].drop(columns=role_columns, errors="ignore")
    rows = [
        (name, filled.iloc[0][:_MAX_CELL_LENGTH], filled.iloc[-1][:_MAX_CELL_LENGTH])
        for name, column in cells.items()
        if len(filled := column[column.fillna("") != ""])
    ]
    if not rows:
        st.info("The input has no other columns for this account, such as followers.")
        return
    table = pd.DataFrame(rows, columns=["Column", "At its first post", "At its latest post"])
    tables.render_table(table, height=380)


def render_other_cases(context: CaseContext, profile: AccountProfile) -> None:
    """List the user's cases, besides `context`, that have posts by `profile`."""
    with st.spinner("Searching your cases…"):
        appearances = state.get_case_store().find_account(profile.author, exclude=context.case)
    if not appearances:
        st.info("It appears in none of your other cases.")
    for appearance in appearances:
        label = (
            f"{appearance.name} · {formatting.format_count(appearance.post_count, 'post')} · "
            f"{formatting.format_verdict_name(appearance.verdict)}"
        )
        address.render_link(
            "account",
            formatting.escape_markdown(label),
            ":material/folder_open:",
            case=appearance.case.id,
            account=profile.author,
        )
