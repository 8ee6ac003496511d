import streamlit as st

from detector.ui import layout
from detector.ui.panels import compare, pair

st.title("Compare", anchor=False)
layout.render_tabs(
    "compare",
    {"Two models": compare.render_model_comparison, "Two posts": pair.render_pair_comparison},
)
