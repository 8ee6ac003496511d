import streamlit as st

from detector.ui import state
from detector.ui.panels import explain

st.title("Explain", anchor=False)
explain.render_explain_page(state.get_current_case())
