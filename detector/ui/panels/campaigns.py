"""The summary, accounts and clusters of the Campaigns page."""

import streamlit as st

from detector.analysis.campaigns.accounts import MIN_POSTS
from detector.reporting import campaign_formatting, formatting
from detector.ui import address, tables, text
from detector.ui.panels.post_browser import render_post_browser
from detector.ui.state import CaseContext

NO_AUTHORS_MESSAGE = "This needs an author column. Choose one under Columns, on Detect."


def render_summary(context: CaseContext) -> None:
    """Show the counts of the findings of `context`."""
    with st.spinner("Comparing posts…"):
        findings = context.analyse_campaigns(context.filter)
        accounts = findings.accounts
        counts = {
            "Rings": len(findings.rings),
            "Accounts in rings": (accounts["ring"] > 0).sum(),
            "Accounts that read as AI": (accounts["verdict"] == "ai").sum(),
            "Bursts": len(findings.bursts),
            "Clusters": len(findings.clusters),
        }
    figures = "".join(f"<div>{title}<b>{count:,}</b></div>" for title, count in counts.items())
    st.html(f'<div class="ft-counts">{figures}</div>')


def render_method(description: str) -> None:
    """Show a button that reveals `description`."""
    with st.popover("Method", type="tertiary"):
        text.render_line(description)


def render_accounts(context: CaseContext) -> None:
    """Show the accounts of `context`, strongest first, and the selected one's posts."""
    accounts = context.findings.accounts
    if accounts.empty:
        st.info(NO_AUTHORS_MESSAGE)
        return
    columns: tables.Columns = {
        "author": tables.make_account_column(),
        "verdict": tables.make_verdict_column("Verdict"),
        "ring": tables.Column("Ring", lambda number: str(number or ""), "ft-number"),
        "post_count": "Posts",
        "distinct_count": "Distinct",
        "ai_rate": tables.make_share_column("Called AI"),
        "typical_p_ai": tables.make_probability_column("Typical P(AI)"),
        "last_time": tables.make_time_column("Last post (UTC)"),
    }
    if (account := tables.select_row(accounts, "account", columns, 230, "author")) is None:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        verdict = formatting.escape_html(formatting.format_verdict(account))
        st.html(f"<div><b>{text.format_account_link(account['author'])}</b> · {verdict}</div>")
        address.render_link("account", "Open account", account=account["author"])
        render_method(
            f"An account's verdict averages its own posts, and needs {MIN_POSTS} distinct scored "
            "ones. Near-duplicates count once, and reposts not at all. A ring pools its members' "
            "posts, so it can read as AI when none of them has enough."
        )
    posts = context.posts[context.posts["author"] == account["author"]]
    render_post_browser(context, posts.sort_values("time", kind="stable").index, "account-posts")


def render_clusters(context: CaseContext) -> None:
    """Show the clusters of `context`, and the selected one's posts."""
    findings = context.findings
    if findings.clusters.empty:
        st.info(f"No cluster was found. {campaign_formatting.CLUSTER_METHOD}")
        return
    columns: tables.Columns = {
        "post_count": "Posts",
        "account_count": "Accounts",
        "wording_count": "Wordings",
        "ai_rate": tables.make_share_column("Called AI"),
        "example": tables.make_post_column("Earliest post"),
        "first_time": tables.make_time_column("First (UTC)"),
        "last_time": tables.make_time_column("Last (UTC)"),
    }
    if (
        cluster := tables.select_row(findings.clusters, "cluster", columns, 230, "cluster")
    ) is None:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        text.render_line(
            f"{formatting.format_count(cluster['post_count'], 'post')} in this cluster"
        )
        render_method(campaign_formatting.CLUSTER_METHOD)
    posts = findings.get_cluster_posts(cluster["cluster"])
    render_post_browser(context, posts.index, "cluster-posts")
