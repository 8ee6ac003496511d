import streamlit as st

from detector.ui.panels import annotations, intake

st.title("Notes")
annotations.render_annotations(intake.require_open_case())
