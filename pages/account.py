import streamlit as st

from detector.ui import layout
from detector.ui.panels import account, intake, writers

title = st.empty()
title.title("Account")
context = intake.require_open_case()
if profile := account.load_profile(context):
    with title:
        account.render_title(profile)
    account.render_summary(context, profile)
    panels = {
        "Posts": account.render_posts,
        "Partners": account.render_partners,
        "Links": account.render_links,
        "Export columns": account.render_export_columns,
        "Other cases": account.render_other_cases,
        "Same writer?": writers.render_writer_comparison,
    }
    layout.render_tabs("account", panels, context, profile)
