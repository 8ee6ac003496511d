import streamlit as st

from detector.ui import layout
from detector.ui.panels import campaigns, intake, rings, timeline

st.title("Campaigns")
context = intake.require_open_case()
campaigns.render_summary(context)
panels = {
    "Rings": rings.render_rings,
    "Bursts": timeline.render_bursts,
    "Timeline": timeline.render_timeline,
    "Accounts": campaigns.render_accounts,
    "Clusters": campaigns.render_clusters,
}
layout.render_tabs("campaigns", panels, context)
