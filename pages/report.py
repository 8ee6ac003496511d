import streamlit as st

from detector.ui.panels import intake, report

st.title("Report")
report.render_report_panel(intake.require_open_case())
