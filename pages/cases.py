import streamlit as st

from detector.ui.panels import cases

st.title("Cases")
cases.render_case_list()
cases.render_case_import()
