import streamlit as st

from detector.ui import layout
from detector.ui.panels import intake, linguistics

st.title("Linguistics", anchor=False)
grouping = linguistics.select_grouping(intake.require_open_case())
panels = {
    "Words": linguistics.render_words,
    "Parts of speech": linguistics.render_parts_of_speech,
    "Length and style": linguistics.render_style,
}
layout.render_tabs("linguistics", panels, grouping)
